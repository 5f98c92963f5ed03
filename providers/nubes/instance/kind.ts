import type { NubesApi } from "../../../src/clients/nubes/api";
import type { InstanceName } from "../../../src/clients/nubes/instances";
import type { Path } from "../../../src/clients/nubes/params";
import type { Instance, Json, Param } from "../../../src/clients/nubes/wire";
import type { Draft, Step } from "../../core/definition";
import type { Fields } from "../../core/fields";
import type { Inputs, Saved } from "../../core/state";
import type { OnDelete } from "../shared/cloud";

export interface InstanceInputs {
  onDelete: OnDelete;
  suspendMayBeDefault?: true;
  deleteBackups?: boolean;
}

export interface InstanceOutputs {
  name: string;
  status: string;
  /** The databases that it had when this stack took it over, suspended. No stack was using them, so they can go down again. */
  resumedWith?: string[];
  /** What a kind with its own `compare` remembers of its writes. */
  written?: Json;
}

/** An instance, and the arguments that it is to match. With neither `saved` nor `sentByCreate`, it is being taken over. */
export interface Comparison<I extends InstanceInputs> {
  kind: InstanceKind<I, unknown>;
  instance: Instance;
  inputs: Inputs & I;
  /** That of modify. Undefined where the catalogue is hidden. */
  form?: Param[];
  saved?: Saved<I, InstanceOutputs>;
  sentByCreate?: Json;
}

export interface Changes {
  /** The parameters to modify. Refuses any that only a create takes, and a modify that would harm the others. */
  paths(): Path[];
  /** For the preview of a takeover: each setting that will change, from what to what. */
  describe(): string[];
  /** What to save as `written` until `apply` has ended. */
  pending?: Json;
  apply(step: Step<NubesApi>): Promise<{ instance: Instance; written?: Json }>;
}

/** How one type of resource maps its arguments onto a Nubes instance. */
export interface InstanceKind<I extends InstanceInputs, O> {
  type: string;
  noun: string;
  /** Those that are updates become parameters. */
  fields: Fields;
  nameOf(inputs: Inputs & I): InstanceName & { serviceId: number };
  /** The `name` output, where that is not the instance's. */
  outputName?(inputs: Inputs): string;

  /** The parameters that the user set. `codes` show the catalogue's shape, and `live` is the instance's own. */
  params(inputs: Inputs & I, codes: string[], live?: Json): Json;
  /** For the parameters that have no default in the catalogue, and that the instance does not report. */
  fallbacks?: Record<"create" | "modify", Json>;
  /** What a modify sends whatever the instance reports. */
  overrides?: Json;
  /** The live parameters in the shape of a form with these codes, for a service whose form has changed. */
  reshape?(live: Json, codes: string[]): Json;
  /** In place of `ParamChanges`. */
  compare?(comparison: Comparison<I>): Changes;
  /** The argument behind a parameter. */
  argumentFor(path: Path): string;
  /** That argument's value, where it is not the parameter's. */
  argumentValue?(params: Json, path: Path): unknown;
  /** The saved arguments, with the instance's values where those differ. */
  drift?(saved: I & Pick<InstanceOutputs, "written">, live: Json): Partial<I>;

  prepare?(draft: Draft<I, NubesApi>): Promise<void> | void;
  validateChange?(inputs: I, saved: I, live: Instance): void;
  validateModify?(inputs: I, live: Json, form: Param[]): void;
  /** Makes ready what the instance refers to, and returns the inputs with its id. A new instance has no `live` yet. */
  beforeWrite?(step: Step<NubesApi>, inputs: Inputs & I, live?: Instance): Promise<Inputs & I>;
  /** The last step of a write. Returns the instance as it is then. */
  afterWrite?(step: Step<NubesApi>, inputs: I, live: Instance): Promise<Instance> | Instance;
  /** For a refresh: why `up` has work to do, though no argument shows it. */
  needsRepair?(api: NubesApi, saved: I, live: Instance): Promise<string | undefined>;
  /** The outputs before the instance has any. */
  pending: O;
  outputs(api: NubesApi, instance: Instance, inputs: Inputs & I): Promise<O> | O;
}
