// What separates an instance from the arguments, and the modify that closes the gap.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { MASK } from "../../../src/clients/nubes/assumptions";
import { change } from "../../../src/clients/nubes/change";
import { fieldOf, fill } from "../../../src/clients/nubes/form";
import { differences, hiddenIn, type Path, sameValue, shows, valueAt } from "../../../src/clients/nubes/params";
import type { Instance, Json, Operation, Param } from "../../../src/clients/nubes/wire";
import type { Step } from "../../core/definition";
import { refuseChanges } from "../../core/diff";
import type { Inputs } from "../../core/state";
import type { Changes, Comparison, InstanceInputs, InstanceKind } from "./kind";
import { codesOf } from "./params";
import { requireWholeForm } from "./whole-form";

export class ParamChanges<I extends InstanceInputs> implements Changes {
  protected readonly kind: InstanceKind<I, unknown>;
  private readonly inputs: Inputs & I;
  /** That of modify. Where the catalogue is hidden, it is unknown until there is a draft. */
  protected form?: Param[];
  /** The live parameters, in the shape of the form. */
  protected readonly live: Json;
  protected readonly wanted: Json;
  /** The parameters that are known to have been sent, for those that an instance hides or does not report. */
  private readonly sent?: Json;

  constructor(protected readonly comparison: Comparison<I>) {
    const { kind, instance, inputs, form, saved, sentByCreate } = comparison;
    [this.kind, this.inputs, this.form] = [kind, inputs, form];
    this.live = this.inShapeOf(form, instance.params);
    const codes = Object.keys(this.live);
    this.wanted = kind.params(inputs, codes, this.live);
    this.sent = saved && !saved.__sless.unfinished ? kind.params(saved, codes, this.live) : sentByCreate;
  }

  paths(): Path[] {
    const { form } = this;
    const paths = this.duePaths(this.live);
    if (!form) return paths;
    const { params } = this.comparison.instance;
    const isOffered = (path: Path): boolean => fieldOf(form, path[0]!) !== undefined;
    const isCertain = (path: Path): boolean => this.sent !== undefined || reported(this.live, path) !== undefined;
    refuseChanges(
      this.kind.noun,
      paths.filter((path) => !isOffered(path) && isCertain(path)).map(this.kind.argumentFor),
    );
    if (!paths.some(isOffered)) return [];
    this.kind.validateModify?.(this.inputs, params, form);
    requireWholeForm(form, this.layers(form, params), this.kind.argumentFor);
    return paths.filter(isOffered);
  }

  describe(): string[] {
    const { kind, live, wanted } = this;
    const target = { ...live, ...(this.toSend?.(wanted, live) ?? wanted) };
    const show = (params: Json, path: Path): string => {
      const value = kind.argumentValue ? kind.argumentValue(params, path) : valueAt(params, path);
      if (value === undefined) return "a value that Nubes does not report";
      if (/pass|secret|token|private/i.test(path.join("."))) return "[secret]";
      return typeof value === "object" || value === "" ? JSON.stringify(value) : String(value);
    };
    const changes = this.paths().map(
      (path) => `${kind.argumentFor(path)} will change from ${show(live, path)} to ${show(target, path)}`,
    );
    const unseen = hiddenIn(live).filter((path) => valueAt(wanted, path) !== undefined);
    const unverified = unseen.map((path) => `${kind.argumentFor(path)} is unverified, since Nubes hides it`);
    return [...new Set([...changes, ...unverified])];
  }

  async apply({ api }: Step<NubesApi>): ReturnType<Changes["apply"]> {
    const { instance, form } = this.comparison;
    const paths = this.paths();
    if (paths.length === 0) return { instance };
    const values = (now: Instance) => (offered: Param[]) => {
      this.form = offered;
      this.paths();
      return fill(offered, this.layers(offered, now.params));
    };
    const effect = (now: Instance, last?: Operation): Instance | undefined =>
      this.isApplied(paths, this.inShapeOf(form, now.params), last?.phase === "succeeded") ? now : undefined;
    return { instance: await change(api, instance, { operation: "modify", values, effect }) };
  }

  /** Whether a modify has had its effect. For a value that Nubes hides or does not report, its verdict must do. */
  protected isApplied(paths: Path[], live: Json, hasSucceeded: boolean): boolean {
    return paths.every((path) => {
      const value = reported(live, path);
      if (value === undefined || (hiddenIn(value).length > 0 && !hasSucceeded)) return hasSucceeded;
      return this.isAsWanted?.(path, value, hasSucceeded) ?? shows(value, valueAt(this.wanted, path));
    });
  }

  /** For a subclass that takes more than the very value as the effect of a modify. */
  protected isAsWanted?(path: Path, value: unknown, hasSucceeded: boolean): boolean;

  protected duePaths(live: Json): Path[] {
    return Object.keys(this.wanted)
      .flatMap((code) => this.differencesIn(code, live))
      .filter((path) => reported(live, path) !== undefined || this.isDueUnseen(path, live));
  }

  /** A hidden value cannot be compared. In a takeover it is left as it is, and later it is sent whenever it changes. */
  protected isDueUnseen(path: Path, live: Json): boolean {
    if (valueAt(live, path) === MASK && this.isTakeover) return false;
    return this.sent === undefined || !sameValue(valueAt(this.sent, path), valueAt(this.wanted, path));
  }

  protected get isTakeover(): boolean {
    return !this.comparison.saved && !this.comparison.sentByCreate;
  }

  /** A group's other members are left alone, but a free-form value is replaced whole. */
  protected differencesIn(code: string, live: Json): Path[] {
    const value = this.wanted[code];
    if (!/^(json|map)$/.test(fieldOf(this.form ?? [], code)?.type ?? "")) return differences({ [code]: value }, live);
    return sameValue(value, valueAt(live, [code])) ? [] : [[code]];
  }

  /** For a subclass whose modify sends more than the wanted values. */
  protected toSend?(wanted: Json, live: Json): Json;

  /** Where the values of a modify come from, in order. */
  private layers(form: Param[], params: Json): Json[] {
    const { kind } = this;
    const live = this.inShapeOf(form, params);
    const wanted = kind.params(this.inputs, codesOf(form), live);
    return [this.toSend?.(wanted, live) ?? wanted, kind.overrides ?? {}, live, kind.fallbacks?.modify ?? {}];
  }

  private inShapeOf(form: Param[] | undefined, params: Json): Json {
    return this.kind.reshape?.(params, codesOf(form ?? [])) ?? params;
  }
}

/** A live value, unless Nubes hides it. */
export function reported(live: Json, path: Path): unknown {
  const value = valueAt(live, path);
  return value === MASK ? undefined : value;
}
