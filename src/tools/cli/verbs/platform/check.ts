import { Command, Option } from "@commander-js/extra-typings";
import type { GatewayChoice } from "../../../../clients/kubernetes/routes";
import { jsonFlag, type Verb } from "../../shared/flags";
import { paint, print, printJson } from "../../shared/terminal";
import { UsageError } from "../../shared/usage";

const COLOURS = { ok: "green", warning: "yellow", problem: "red" } as const;
const NAME = "[a-z0-9][a-z0-9.-]*";

const NOTES = `
Exit code: 1 if there is a problem, or something could not be checked.`;

export const check: Verb = new Command("check")
  .summary("say what would stop an install, or what is unhealthy after one")
  .description(
    "Says what would stop an install of Platform, or what is unhealthy after one, and how to fix each. It only " +
      "reads. Give the routing that you mean to use; without it, that of the cluster's installation is checked.",
  )
  .option("--kubeconfig <file>", "as for kubectl")
  .option("--context <name>", "as for kubectl")
  .option("--ingress-class <name>", "the Ingress's class (default: nginx)")
  .option("--tls-secret <name>", "the Secret in sless that holds the certificate")
  .option("--issuer <name>", "a cert-manager Issuer in sless")
  .addOption(new Option("--cluster-issuer <name>", "a cert-manager ClusterIssuer").conflicts("issuer"))
  .addOption(
    new Option("--gateway <namespace/name[/listener]>", "a Gateway, in place of an Ingress")
      .argParser(gatewayOf)
      .conflicts(["ingressClass", "tlsSecret", "issuer", "clusterIssuer"]),
  )
  .addOption(jsonFlag)
  .addHelpText("after", NOTES)
  .action(async ({ kubeconfig, context, json, ...routing }) => {
    const { Cluster } = await import("../../../../clients/kubernetes/cluster.js");
    const { checkCluster } = await import("../../../platform-check/index.js");
    const report = await checkCluster(await Cluster.connect({ kubeconfig, context }), routing);
    process.exitCode = report.ok ? 0 : 1;
    if (json) return printJson(report);

    print(report.server);
    for (const finding of report.findings) {
      const text = finding.level === "ok" ? finding.text : `${finding.text}\nFix: ${finding.fix}`;
      print(paint(COLOURS[finding.level], finding.level.padEnd(9)) + text.replaceAll("\n", `\n${" ".repeat(9)}`));
    }
  });

function gatewayOf(text: string): GatewayChoice {
  const [, namespace, name, sectionName] = new RegExp(`^(${NAME})/(${NAME})(?:/(${NAME}))?$`).exec(text.trim()) ?? [];
  if (!name) throw new UsageError("--gateway must be NAMESPACE/NAME or NAMESPACE/NAME/LISTENER, in lower case.");
  return { namespace, name, sectionName };
}
