import * as pulumi from "@pulumi/pulumi";
import { titleOf, type KubernetesObject } from "../../src/clients/kubernetes/cluster";
import { Problem } from "../../src/base/problem";

/** The file backend rewrites the state while a run reads it, and a read between its two files fails. */
const TRIES = 5;

type Saved = Record<string, { outputs?: Partial<KubernetesObject> & { kind?: string } }>;

async function readState(): Promise<Saved> {
  const [organization, stack] = [pulumi.getOrganization(), pulumi.getStack()];
  // A self-managed backend of the old layout takes no qualified name.
  const stackName = organization === "organization" ? stack : `${organization}/${pulumi.getProject()}/${stack}`;
  for (let tries = 1; ; tries++) {
    try {
      return (await pulumi.runtime.invoke("pulumi:pulumi:readStackResourceOutputs", { stackName }))?.outputs ?? {};
    } catch (error) {
      if (tries === TRIES)
        throw new Problem("the stack's state could not be read.", { said: (error as Error).message });
    }
  }
}

/** The URNs of the Kubernetes objects in the stack's state, by title. A stack with several clusters may repeat one. */
export async function savedObjects(): Promise<Map<string, string[]>> {
  const saved = new Map<string, string[]>();
  for (const [urn, { outputs: { kind, metadata } = {} }] of Object.entries(await readState())) {
    if (!kind || !metadata) continue;
    const title = titleOf({ kind, ...metadata });
    saved.set(title, [...(saved.get(title) ?? []), urn]);
  }
  return saved;
}

/** Whether `urn` is that of a resource called `name`, in a component of the same type and place as `rootUrn`. */
export function isWithin(rootUrn: string, name: string, urn: string): boolean {
  const typeOf = (whole: string): string => whole.split("::")[2]!;
  return typeOf(urn).startsWith(`${typeOf(rootUrn)}$`) && urn.endsWith(`::${name}`);
}

/** A child inherits the aliases of its parents, which only the SDK's own record of them shows. */
export function hasAliases(resource: pulumi.Resource | undefined): boolean {
  const { __aliases, __parentResource } = (resource ?? {}) as { __aliases?: []; __parentResource?: pulumi.Resource };
  return resource !== undefined && (Boolean(__aliases?.length) || hasAliases(__parentResource));
}
