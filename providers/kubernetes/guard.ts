// `pulumi-sless/platform/provider`. The forwarder in users' state requires this module, so its path and exports are frozen.
import { Cluster } from "../../src/clients/kubernetes/cluster";
import { awaitNamespaceGone, refuseCrdInUse } from "../../src/clients/kubernetes/deletion";
import type { ClusterChoice } from "../../src/clients/kubernetes/kubeconfig";
import { explain } from "../../src/base/redact";
import { type ActionInputs, afterWrite, atDelete } from "./actions";

export interface GuardInputs extends ClusterChoice {
  server: string;
  /** A CRD's guard is deleted just before the CRD, and a namespace's just after the namespace. */
  guarded: "Namespace" | "CustomResourceDefinition";
  name: string;
  /** How long a namespace may take to go. */
  timeoutSec: number;
}

type Inputs = GuardInputs | ActionInputs;

export async function create(inputs: Inputs): Promise<object> {
  if ("action" in inputs) await explained(inputs, afterWrite(inputs, true));
  return { id: "action" in inputs ? inputs.action : inputs.name, outs: inputs };
}

export async function update(_id: string, _olds: Inputs, news: Inputs): Promise<object> {
  if ("action" in news) await explained(news, afterWrite(news, false));
  return { outs: news };
}

const remove = (_id: string, inputs: Inputs): Promise<void> =>
  explained(inputs, "action" in inputs ? atDelete(inputs) : guard(inputs));
export { remove as delete };

async function guard({ guarded, name, timeoutSec, kubeconfig, context, cluster: chosen }: GuardInputs): Promise<void> {
  const cluster = await Cluster.connect({ kubeconfig, context, cluster: chosen });
  if (guarded === "Namespace") await awaitNamespaceGone(cluster, name, timeoutSec);
  else await refuseCrdInUse(cluster, name);
}

function explained(inputs: Inputs, work: Promise<void>): Promise<void> {
  const subject =
    "action" in inputs
      ? `The platform on ${inputs.target?.server}`
      : `${inputs.guarded} ${inputs.name} on ${inputs.server}`;
  return work.catch((error: unknown) => {
    // The cause is left out: the host would print all of it, and it may hold the request's headers.
    throw new Error(`${subject}: ${explain(error)}`);
  });
}
