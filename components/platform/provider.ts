import { getVersion } from "@pulumi/kubernetes/utilities";
import * as pulumi from "@pulumi/pulumi";
import { coerce, gte } from "semver";
import type { Cluster } from "../../src/clients/kubernetes/cluster";
import type { ClusterChoice } from "../../src/clients/kubernetes/kubeconfig";
import { Problem } from "../../src/base/problem";

const SETTINGS = [
  "kubeconfig",
  "context",
  "cluster",
  "renderYamlToDirectory",
  "enableServerSideApply",
  "upsertExistingObjects",
] as const;

export type ProviderSettings = ClusterChoice & Partial<Record<(typeof SETTINGS)[number], string>>;

export interface Connection {
  cluster: Cluster;
  settings: ProviderSettings;
}

/** In a preview, `apply` runs neither for a setting that was left out nor for one that is not known yet. This tells. */
interface WithUnknowns {
  promise(withUnknowns: true): Promise<string | undefined>;
}

/** The settings of an explicit Kubernetes provider, or else those of the stack's default one. */
export async function settingsOf(provider: pulumi.ProviderResource | undefined): Promise<ProviderSettings> {
  const config = new pulumi.Config("kubernetes");
  if (!provider) return Object.fromEntries(SETTINGS.map((key) => [key, config.get(key)]));

  // The class does not declare them, but every resource has an output for each of its inputs.
  const outputs = provider as unknown as Record<string, WithUnknowns | undefined>;
  if (!outputs.kubeconfig) throw new Problem("its provider is a reference that does not show its kubeconfig.");
  const entries = SETTINGS.map(async (key) => {
    const value = await outputs[key]?.promise(true);
    if (pulumi.isUnknown(value)) throw new Problem(`its provider's ${key} is not known yet.`);
    return [key, value];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** From this version, the plugin's create answers AlreadyExists unless it is told to apply. */
const REFUSES_EXISTING = "4.29.0";

/** What must be set before the plugin will create an object that exists, if anything. */
export function settingForOverwrite(
  settings: ProviderSettings,
  provider?: pulumi.ProviderResource,
): string | undefined {
  const { env } = process;
  const where = (key: string): string =>
    provider ? `Set ${key} to true on its Kubernetes provider.` : `Run \`pulumi config set kubernetes:${key} true\`.`;
  if (String(settings.enableServerSideApply ?? env.PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY) === "false") {
    return where("enableServerSideApply");
  }
  const version = coerce((provider as { __version?: string } | undefined)?.__version || getVersion())!;
  const upserts = String(settings.upsertExistingObjects ?? env.PULUMI_K8S_UPSERT_EXISTING_OBJECTS) === "true";
  return gte(version, REFUSES_EXISTING) && !upserts ? where("upsertExistingObjects") : undefined;
}

/** Under `pulumi.runtime.setMocks` there is no cluster, and the developer's own must not be read in its place. */
export const isMocked = (): boolean => "mocks" in (pulumi.runtime.getMonitor() ?? {});
