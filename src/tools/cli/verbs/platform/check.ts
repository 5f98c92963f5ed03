import { checkCluster } from "../../../platform-check";
import type { GatewayChoice, RoutingChoice } from "../../../platform-check/routing";
import { Cluster } from "../../../../clients/kubernetes/cluster";
import type { ClusterChoice } from "../../../../clients/kubernetes/kubeconfig";
import { paint, print, printJson } from "../../shared/terminal";
import { UsageError } from "../../shared/usage";

export interface CheckFlags extends ClusterChoice, Omit<RoutingChoice, "gateway"> {
  gateway?: string;
  json?: boolean;
}

const COLOURS = { ok: "green", warning: "yellow", problem: "red" } as const;
const NAME = "[a-z0-9][a-z0-9.-]*";

function gatewayOf(text: string): GatewayChoice {
  const [, namespace, name, sectionName] = new RegExp(`^(${NAME})/(${NAME})(?:/(${NAME}))?$`).exec(text.trim()) ?? [];
  if (!name) throw new UsageError("--gateway must be NAMESPACE/NAME or NAMESPACE/NAME/LISTENER, in lower case.");
  return { namespace, name, sectionName };
}

export async function check({ kubeconfig, context, json, gateway, ...ingress }: CheckFlags): Promise<void> {
  const routing = { ...ingress, gateway: gateway === undefined ? undefined : gatewayOf(gateway) };
  const report = await checkCluster(await Cluster.connect({ kubeconfig, context }), routing);
  process.exitCode = report.ok ? 0 : 1;
  if (json) return printJson(report);

  print(report.server);
  for (const finding of report.findings) {
    const text = finding.level === "ok" ? finding.text : `${finding.text}\nFix: ${finding.fix}`;
    print(paint(COLOURS[finding.level], finding.level.padEnd(9)) + text.replaceAll("\n", `\n${" ".repeat(9)}`));
  }
}
