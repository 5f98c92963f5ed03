// What a `Platform` does in its cluster besides keeping objects there.
import { Problem } from "../../src/base/problem";
import { Cluster } from "../../src/clients/kubernetes/cluster";
import type { ClusterChoice } from "../../src/clients/kubernetes/kubeconfig";
import { liveOperator, registryCopies, secretPath, staleCopies } from "../../src/clients/kubernetes/operator";
import { listObjects, slessObjects } from "../../src/clients/kubernetes/sless";

export interface ActionInputs {
  /**
   * - `protect functions` is deleted before all else of a platform, and refuses while that would take functions offline.
   * - `registry copies` is updated after the registry's Secret, and deleted after the operator.
   */
  action: "protect functions" | "registry copies";
  /** Absent if there is no cluster. */
  target?: ClusterChoice & { server: string };
  /** The program lets a destroy go ahead, or a destroy keeps the operator. */
  isOff?: boolean;
  /** The tenants whose functions the program means to delete. */
  except?: string[];
  /** The copies are an adopted installation's, and stay as they are until the login changes. */
  waitsForChange?: boolean;
}

export async function afterWrite(inputs: ActionInputs, isNew: boolean): Promise<void> {
  if (inputs.action !== "registry copies" || !inputs.target || (isNew && inputs.waitsForChange)) return;
  const cluster = await connect(inputs.target);
  const { original, stale } = await staleCopies(cluster);
  for (const { metadata, data = {} } of stale) {
    const gone = Object.fromEntries(Object.keys(data).map((key) => [key, null]));
    await cluster.patch(secretPath(metadata.namespace), { data: { ...gone, ...original!.data } });
  }
}

export async function atDelete({ action, target, isOff, except = [] }: ActionInputs): Promise<void> {
  if (!target) return;
  // Also when it is off: a destroy may take this cluster's tenants offline, and not another's.
  const cluster = await connect(target);
  if (isOff) return;
  const isRunning = (await liveOperator(cluster)) !== undefined;
  if (action === "registry copies") {
    // Each holds the password with which builds push. A running operator's pods still need it.
    if (!isRunning)
      for (const { metadata } of await registryCopies(cluster)) await cluster.delete(secretPath(metadata.namespace));
    return;
  }
  const served = (isRunning ? await slessObjects(cluster) : []).filter(
    ({ kind, metadata }) =>
      /^(Function|Service)$/.test(kind) && !metadata.deletionTimestamp && !except.includes(metadata.namespace!),
  );
  if (served.length === 0) return;
  throw new Problem(
    `it is not removed, because every call passes through the operator, and these would go offline:${listObjects(served)}`,
    {
      next: "Have the tenants destroy their stacks. Or set destroyWithFunctions to true, run `pulumi up`, and destroy again.",
    },
  );
}

/** With no kubeconfig in the program it is the shell's that counts, and that may have moved to another cluster. */
async function connect({ server, ...choice }: NonNullable<ActionInputs["target"]>): Promise<Cluster> {
  const cluster = await Cluster.connect(choice);
  if (cluster.server === server) return cluster;
  throw new Problem(`the kubeconfig now leads to ${cluster.server}.`, {
    next: "Nothing was changed. Select the right context. If the cluster has a new address, run `pulumi up` first.",
  });
}
