// `pulumi-sless platform check`. It only reads.
import { Problem } from "../../base/problem";
import { explain } from "../../base/redact";
import type { Cluster } from "../../clients/kubernetes/cluster";
import { CONSOLE, CONSOLE_ROUTE, OPERATOR } from "../../clients/kubernetes/sless";
import { checkRights, checkRoom, checkVersion } from "./cluster";
import { problem, type Finding } from "./finding";
import {
  checkFinalizers,
  checkKinds,
  checkRegistryCopies,
  checkRoute,
  checkWorkload,
  deploymentOf,
  routingInUse,
} from "./health";
import { checkCertificate, checkGateway, checkIngressClass, type RoutingChoice } from "./routing";

export interface Report {
  server: string;
  /** Whether nothing is a problem. */
  ok: boolean;
  findings: Finding[];
}

/** `asked` is the routing of the install to come. Without it, that of the installation that is there is checked. */
export async function checkCluster(cluster: Cluster, asked: RoutingChoice): Promise<Report> {
  // A server that cannot be reached is one error, and not one for each check.
  const findings = await checkVersion(cluster);
  async function run(subject: string, check: () => Promise<Finding[]>): Promise<void> {
    try {
      findings.push(...(await check()));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      findings.push(problem(`Could not check ${subject}: ${explain(error)}`, "Use an account that may read that."));
    }
  }

  let routing = asked;
  let isInstalled = false;
  await run("the installation", async () => {
    isInstalled = (await deploymentOf(cluster, OPERATOR)) !== undefined;
    if (!Object.values(asked).some(Boolean)) routing = await routingInUse(cluster, OPERATOR);
    return [];
  });
  const { gateway } = routing;
  await run("your rights", () => checkRights(cluster, gateway !== undefined));
  await run("what is in the way", () => checkRoom(cluster, gateway !== undefined));
  if (gateway) await run("the Gateway", () => checkGateway(cluster, gateway));
  else await run("the ingress class", () => checkIngressClass(cluster, routing.ingressClass));
  if (routing.issuer || routing.clusterIssuer || routing.tlsSecret || !(gateway || isInstalled)) {
    await run("the certificate", () => checkCertificate(cluster, routing));
  }

  if (isInstalled) {
    await run("the CRDs", () => checkKinds(cluster));
    await run("the operator", () => checkWorkload(cluster, OPERATOR));
    await run("the route", () => checkRoute(cluster, OPERATOR));
    await run("the registry's login", () => checkRegistryCopies(cluster));
    await run("the console", async () => {
      const workload = await checkWorkload(cluster, CONSOLE);
      return workload.length > 0 ? [...workload, ...(await checkRoute(cluster, CONSOLE_ROUTE))] : [];
    });
  }
  await run("finalizers", () => checkFinalizers(cluster));
  return { server: cluster.server, ok: findings.every(({ level }) => level !== "problem"), findings };
}
