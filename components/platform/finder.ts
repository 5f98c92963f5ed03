import type * as pulumi from "@pulumi/pulumi";
import { readSavedOutputs } from "../../providers/core/engine";
import { Cluster, pathOf, titleOf, type KubernetesObject } from "../../src/clients/kubernetes/cluster";
import type { ObjectWhereabouts } from "./ownership";
import { settingsOf, type Connection } from "./provider";

/** Finds objects in their cluster and in the stack's state. */
export class ObjectFinder {
  private readonly connections = new Map<pulumi.ProviderResource | undefined, Promise<Connection | undefined>>();
  private saved?: ReturnType<typeof savedObjects>;

  /** Fills in what is there. `rootUrn` is that of the component that declares it. */
  async find(object: ObjectWhereabouts, rootUrn: string): Promise<void> {
    const connection = await this.connect(object.provider);
    object.live = await connection?.cluster.get(pathOf(object));
    if (object.live) {
      const saved = await (this.saved ??= savedObjects());
      const urns = saved.filter(({ title }) => title === titleOf(object)).map(({ urn }) => urn);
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

/** The Kubernetes objects in the stack's state. A stack with several clusters may repeat a title. */
async function savedObjects(): Promise<{ urn: string; title: string }[]> {
  return (await readSavedOutputs()).flatMap(([urn, outputs]) => {
    const { kind, metadata } = outputs as Partial<KubernetesObject> & { kind?: string };
    // A patch has the outputs of an object that is somebody else's.
    return kind && metadata && !urn.includes(`:${kind}Patch::`) ? { urn, title: titleOf({ kind, ...metadata }) } : [];
  });
}

/** Whether `urn` is that of a resource called `name`, in a component of the same type and place as `rootUrn`. */
export function isChildOf(rootUrn: string, name: string, urn: string): boolean {
  const typeOf = (whole: string): string => whole.split("::")[2]!;
  return typeOf(urn).startsWith(`${typeOf(rootUrn)}$`) && urn.endsWith(`::${name}`);
}
