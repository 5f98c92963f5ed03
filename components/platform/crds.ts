import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { pluralOf } from "../../src/clients/kubernetes/cluster";
import { API_GROUP, servedKinds } from "../../src/clients/kubernetes/sless";
import { typeTest } from "../../providers/core/type-test";
import { check, text } from "./arguments";
import { CRD_VERSION } from "./assumptions";
import { keptMetadata, onDelete, type OnDelete } from "./objects";
import type { ObjectWhereabouts } from "./ownership";
import { Part } from "./part";

/** What `Crds` takes. */
export interface CrdsArgs {
  /**
   * `delete` deletes only a CRD that this stack made, and only once it has no objects.
   * @default "retain"
   */
  onDelete?: OnDelete;
  /**
   * The only runtimes that a function or a service may have, such as `["nodejs20", "python3.11"]`.
   * @default any
   */
  runtimes?: string[];
}

/** @internal */
export const runtimes = z
  .array(text.toLowerCase().regex(/^[a-z][a-z0-9._-]*$/, "must be one runtime's name, such as nodejs20"))
  .min(1, "would allow no function: leave it out to allow every runtime")
  .transform((names) => [...new Set(names)])
  .optional();

const KINDS = {
  Function: { Runtime: ".spec.runtime", Phase: ".status.phase" },
  Service: { Runtime: ".spec.runtime", Phase: ".status.phase" },
  Trigger: { Type: ".spec.type", Function: ".spec.functionRef", Schedule: ".spec.schedule" },
  FunctionJob: { Function: ".spec.functionRef", Phase: ".status.phase" },
};

/** @internal */
export const SLESS_RESOURCES = Object.keys(KINDS).map(pluralOf);

// Upstream's schemas are not public, and a guessed one would silently drop the fields that it missed.
const anyObject = { type: "object", x_kubernetes_preserve_unknown_fields: true };

function specOf(
  kind: string,
  columns: Record<string, string>,
  runtimes: string[] | undefined,
): k8s.types.input.apiextensions.v1.CustomResourceDefinitionSpec {
  const isLimited = runtimes && "Runtime" in columns;
  const spec = isLimited ? { ...anyObject, properties: { runtime: { type: "string", enum: runtimes } } } : anyObject;
  return {
    group: API_GROUP,
    scope: "Namespaced",
    names: { kind, plural: pluralOf(kind), categories: ["sless"] },
    versions: [
      {
        name: CRD_VERSION,
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { ...anyObject, properties: { spec, status: anyObject } } },
        additionalPrinterColumns: [
          ...Object.entries(columns).map(([name, jsonPath]) => ({ name, jsonPath, type: "string" })),
          { name: "Age", jsonPath: ".metadata.creationTimestamp", type: "date" },
        ],
      },
    ],
  };
}

/**
 * The definitions of Function, Service, Trigger and FunctionJob.
 * @example
 * const crds = new Crds("sless");
 */
export class Crds extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Crds`. */
  static override readonly isInstance = typeTest<Crds>("sless:platform:Crds");

  /** One for each kind. Under `adopt`, only those that the cluster lacked, and only once it has been read. */
  readonly definitions: k8s.apiextensions.v1.CustomResourceDefinition[] = [];

  constructor(name: string, args: CrdsArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    const settings = check(`Crds "${name}"`, z.strictObject({ onDelete, runtimes }), args);
    super("Crds", name, opts);

    const Crd = k8s.apiextensions.v1.CustomResourceDefinition;
    const options = { parent: this, retainOnDelete: settings.onDelete === "retain" };
    for (const [kind, columns] of Object.entries(KINDS)) {
      const logicalName = `${name}-${pluralOf(kind)}`;
      const args = {
        metadata: keptMetadata(`${pluralOf(kind)}.${API_GROUP}`),
        spec: specOf(kind, columns, settings.runtimes),
      };
      if (!this.installation.adopt) {
        this.definitions.push(this.declare(Crd, logicalName, args, options));
        continue;
      }
      // Ours are guesses, plurals included, so a kind that the cluster serves is never written.
      const isWanted = async ({ live, savedAs, connection }: Partial<ObjectWhereabouts>): Promise<unknown> =>
        live ? savedAs : !connection || !(await servedKinds(connection.cluster)).has(kind);
      void this.installation.declareIf(isWanted, Crd, logicalName, args, options).then((made) => {
        if (made) this.definitions.push(made);
        else if (settings.runtimes && "Runtime" in columns) {
          void pulumi.log.warn(
            `runtimes does not limit a ${kind}: a takeover leaves the cluster's CRD as it is.`,
            this,
          );
        }
      });
    }
    this.registerOutputs();
  }
}
