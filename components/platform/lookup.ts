import type * as pulumi from "@pulumi/pulumi";
import { Cluster, pathOf, titleOf } from "../../src/clients/kubernetes/cluster";
import type { Sighting } from "./ownership";
import { settingsOf, type Connection } from "./provider";
import { isWithin, savedObjects } from "./saved";

/** Finds objects in their cluster and in the stack's state. */
export class Lookup {
  private readonly connections = new Map<pulumi.ProviderResource | undefined, Promise<Connection | undefined>>();
  private saved?: Promise<Map<string, string[]>>;

  /** Fills in what is there. `rootUrn` is that of the component that declares it. */
  async find(object: Sighting, rootUrn: string): Promise<void> {
    const connection = await this.connect(object.provider);
    object.live = await connection?.cluster.get(pathOf(object));
    if (object.live) {
      const urns = (await (this.saved ??= savedObjects())).get(titleOf(object)) ?? [];
      object.savedAs = urns.find((urn) => isWithin(rootUrn, object.logicalName, urn)) ?? urns[0];
    }
    object.connection = connection;
  }

  /** Nothing, if the provider only renders YAML. */
  private connect(provider: pulumi.ProviderResource | undefined): Promise<Connection | undefined> {
    const open = async (): Promise<Connection | undefined> => {
      const settings = await settingsOf(provider);
      return settings.renderYamlToDirectory ? undefined : { settings, cluster: await Cluster.connect(settings) };
    };
    if (!this.connections.has(provider)) this.connections.set(provider, open());
    return this.connections.get(provider)!;
  }
}
