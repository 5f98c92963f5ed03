import type * as pulumi from "@pulumi/pulumi";
import { readSavedOutputs } from "../../providers/core/engine";
import { Cluster, pathOf, titleOf, type KubernetesObject } from "../../src/clients/kubernetes/cluster";
import type { ObjectWhereabouts } from "./ownership";
import { settingsOf, type Connection } from "./provider";

/** Finds objects in their cluster and in the stack's state. */
export class ObjectFinder {
  private readonly connections = new Map<pulumi.ProviderResource | undefined, Promise<Connection | undefined>>();
  private saved?: Promise<Map<string, string[]>>;

  /** Fills in what is there. `rootUrn` is that of the component that declares it. */
  async find(object: ObjectWhereabouts, rootUrn: string): Promise<void> {
    const connection = await this.connect(object.provider);
    object.live = await connection?.cluster.get(pathOf(object));
    if (object.live) {
      const urns = (await (this.saved ??= savedObjects())).get(titleOf(object)) ?? [];
      object.savedAs = urns.find((urn) => isChildOf(rootUrn, object.logicalName, urn)) ?? urns[0];
    }
    object.connection = connection;
  }

  /** Nothing, if the provider only renders YAML. */
  connect(provider: pulumi.ProviderResource | undefined): Promise<Connection | undefined> {
    const open = async (): Promise<Connection | undefined> => {
      const settings = await settingsOf(provider);
      return settings.renderYamlToDirectory ? undefined : { settings, cluster: await Cluster.connect(settings) };
    };
    if (!this.connections.has(provider)) this.connections.set(provider, open());
    return this.connections.get(provider)!;
  }
}

/** The URNs of the Kubernetes objects in the stack's state, by title. A stack with several clusters may repeat one. */
async function savedObjects(): Promise<Map<string, string[]>> {
  const saved = new Map<string, string[]>();
  for (const [urn, outputs] of await readSavedOutputs()) {
    const { kind, metadata } = outputs as Partial<KubernetesObject> & { kind?: string };
    // A patch has the outputs of an object that is somebody else's.
    if (!kind || !metadata || urn.includes(`:${kind}Patch::`)) continue;
    const title = titleOf({ kind, ...metadata });
    saved.set(title, [...(saved.get(title) ?? []), urn]);
  }
  return saved;
}

/** Whether `urn` is that of a resource called `name`, in a component of the same type and place as `rootUrn`. */
export function isChildOf(rootUrn: string, name: string, urn: string): boolean {
  const typeOf = (whole: string): string => whole.split("::")[2]!;
  return typeOf(urn).startsWith(`${typeOf(rootUrn)}$`) && urn.endsWith(`::${name}`);
}
