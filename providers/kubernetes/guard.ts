// `pulumi-sless/platform/provider`. The forwarder in users' state requires this module, so its path and exports are frozen.
import { Cluster } from "../../src/clients/kubernetes/cluster";
import { awaitNamespaceGone, refuseCrdInUse } from "../../src/clients/kubernetes/deletion";
import type { ClusterChoice } from "../../src/clients/kubernetes/kubeconfig";
import { explain } from "../../src/base/redact";

export interface GuardInputs extends ClusterChoice {
  server: string;
  /** A CRD's guard is deleted just before the CRD, and a namespace's just after the namespace. */
  guarded: "Namespace" | "CustomResourceDefinition";
  name: string;
  /** How long a namespace may take to go. */
  timeoutSec: number;
}

export const create = async (inputs: GuardInputs): Promise<object> => ({ id: inputs.name, outs: inputs });

export const update = async (_id: string, _olds: GuardInputs, news: GuardInputs): Promise<object> => ({ outs: news });

async function remove(_id: string, { guarded, name, timeoutSec, server, ...choice }: GuardInputs): Promise<void> {
  try {
    const cluster = await Cluster.connect(choice);
    if (guarded === "Namespace") await awaitNamespaceGone(cluster, name, timeoutSec);
    else await refuseCrdInUse(cluster, name);
  } catch (error) {
    // The cause is left out: the host would print all of it, and it may hold the request's headers.
    // eslint-disable-next-line preserve-caught-error
    throw new Error(`${guarded} ${name} on ${server}: ${explain(error)}`);
  }
}
export { remove as delete };
