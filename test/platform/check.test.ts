// `pulumi-sless platform check` on a real API server, which goes from empty to an unhealthy installation.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { checkVersion } from "../../src/tools/platform-check/cluster";
import { cli } from "../tools/cli/support";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode } from "../support/kubernetes-node";
import { asOneStory } from "../support/story";
import { until } from "../support/until";
import { anyFieldsCrd } from "./support";

let cluster: Cluster;
let node: ReturnType<typeof playNode>;

asOneStory();
beforeAll(async () => {
  cluster = await startCluster();
  node = playNode(cluster, { routes: false });
});
afterAll(async () => {
  await node?.stop();
  await cluster?.stop();
});

/** All that is not ok, each as its level, text and fix. */
async function faults(...flags: string[]): Promise<string[]> {
  const { stdout, exitCode } = await cli(["platform", "check", "--json", "--kubeconfig", cluster.kubeconfig, ...flags]);
  const found = JSON.parse(stdout).findings.filter(({ level }) => level !== "ok");
  expect(exitCode).toBe(Number(found.some(({ level }) => level === "problem")));
  return found.map(({ level, text, fix }) => `${level}: ${text} Fix: ${fix}`);
}
const saying = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

test("on an empty cluster, it names the ingress class and cert-manager, each with its fix", async () => {
  const { all, exitCode } = await cli([
    "platform",
    "check",
    "--kubeconfig",
    cluster.kubeconfig,
    "--cluster-issuer",
    "le",
  ]);

  expect(all).toMatch(/^ok +Kubernetes 1\.\d+/m);
  expect(all).toMatch(/^problem +There is no ingress class nginx\.\n +Fix: Install an ingress controller/m);
  expect(all).toMatch(/^problem +cert-manager is not installed\.\n +Fix: Install it/m);
  expect(exitCode).toBe(1);
});

test("an issuer must exist and be ready, and then nothing is in the way", async () => {
  await cluster.apply(
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "IngressClass",
      metadata: { name: "nginx" },
      spec: { controller: "k8s.io/ingress-nginx" },
    },
    anyFieldsCrd("cert-manager.io", "ClusterIssuer", "Cluster"),
  );
  await until(() => cluster.exists("/apis/cert-manager.io/v1/clusterissuers"));
  const issuer = (name: string, status: string) =>
    cluster.create("/apis/cert-manager.io/v1/clusterissuers", {
      apiVersion: "cert-manager.io/v1",
      kind: "ClusterIssuer",
      metadata: { name },
      status: { conditions: [{ type: "Ready", status, message: "no account" }] },
    });
  await Promise.all([issuer("le", "True"), issuer("staging", "False")]);

  expect(await faults("--cluster-issuer", "lets")).toEqual(saying(/no ClusterIssuer lets.*one of: le, staging/));
  expect(await faults("--cluster-issuer", "staging")).toEqual(saying(/^problem.*is not ready: no account/));
  expect(await faults("--cluster-issuer", "le")).toEqual([]);
});

test("Gateway API must be installed, have timeouts, and have the Gateway", async () => {
  const gateway = ["--gateway", "edge/public"];

  expect(await faults(...gateway)).toEqual(saying(/Gateway API is not installed/));
  await cluster.installGatewayApi("1.1.0", "httproutes");
  expect(await faults(...gateway)).toEqual(saying(/Gateway API v1\.1\.0 has no timeouts.*1\.2 or later/));
  await cluster.installGatewayApi("1.5.1", "httproutes");
  await cluster.installGatewayApi("1.5.1", "gateways");
  expect(await faults(...gateway)).toEqual(saying(/There is no Gateway edge\/public/));

  const spec = { gatewayClassName: "none", listeners: [{ name: "web", protocol: "HTTP", port: 80 }] };
  await cluster.apply(
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "edge" } },
    {
      apiVersion: "gateway.networking.k8s.io/v1",
      kind: "Gateway",
      metadata: { name: "public", namespace: "edge" },
      spec,
    },
  );
  expect(await faults(...gateway)).toEqual(
    saying(/is not ready/, /admits no routes from the namespace sless/, /in clear, on the listener web/),
  );
});

test("an account that may only read is told which rights it lacks, and what could not be checked", async () => {
  await cluster.kubectl("create", "clusterrole", "looker", "--verb=get,list,watch", "--resource=namespaces");
  await cluster.kubectl("create", "clusterrolebinding", "looker", "--clusterrole=looker", "--user=looker");
  const kubeconfig = JSON.parse(readFileSync(cluster.kubeconfig, "utf8"));
  kubeconfig.users[0].user.as = "looker";
  writeFileSync(`${cluster.kubeconfig} of looker`, JSON.stringify(kubeconfig));

  expect(await faults("--kubeconfig", `${cluster.kubeconfig} of looker`)).toEqual(
    expect.arrayContaining(
      saying(
        /lacks rights:\s+- namespaces: create, patch, delete\n/,
        /^problem: Could not check the ingress class.*403/,
      ),
    ),
  );
});

test("an installation that was made by hand is named with what ails it, and nothing is written", async () => {
  const manifest = join(__dirname, "hand-kept.yaml");
  await cluster.kubectl("apply", "-f", manifest);
  await cluster.kubectl("-n", "sless", "set", "image", "deployment/sless-operator", "manager=operator:v1-broken");
  const settled = "--for=jsonpath={.status.unavailableReplicas}=1";
  await until(async () => JSON.stringify(await cluster.list("/api/v1/namespaces/sless/pods")).includes("CrashLoop"));
  await cluster.kubectl("-n", "sless", "wait", settled, "--timeout=2m", "deployment/sless-operator");
  const generations = () =>
    cluster.kubectl("get", "-f", manifest, "-o", "jsonpath={.items[*].metadata['generation','labels','annotations']}");
  const before = await generations();

  expect(await faults()).toEqual(
    saying(
      /are not Platform's:.*- Deployment sless\/sless-operator.*Set adopt to true/s,
      /There is no ingress class public.*one of: nginx/,
      /No CRD serves Service, Trigger, FunctionJob/,
      /is not ready: CrashLoopBackOff Fix: Read `kubectl -n sless logs \S+ --previous`/,
      /No controller has given the Ingress sless-operator an address/,
      /There is no certificate in the Secret sless\/by-hand/,
    ),
  );
  expect(await generations()).toBe(before);
});

test("a version before 1.22 is a problem, however its vendor writes it", async () => {
  const levelOf = async (gitVersion: string) =>
    (await checkVersion({ get: async () => ({ gitVersion }) } as any))[0].level;

  expect([await levelOf("v1.21.14-eks-ffeb93d"), await levelOf("v1.22.0+k3s1")]).toEqual(["problem", "ok"]);
});

test.each([
  [["--gateway", "public"], 2, "--gateway must be NAMESPACE/NAME"],
  [["--gateway", "a/b", "--issuer", "c"], 2, "cannot be used with"],
  [["--context", "elsewhere"], 1, "has no context called elsewhere"],
])("%j exits with %i", async (flags, code, message) => {
  const { all, exitCode } = await cli(["platform", "check", "--kubeconfig", cluster.kubeconfig, ...flags]);

  expect([exitCode, all]).toEqual([code, expect.stringContaining(message)]);
});
