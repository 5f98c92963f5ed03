// Calls pass through our Ingresses and HTTPRoutes, carried by Traefik under Gateway API's own CRDs. One story.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "selfsigned";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { cli } from "../tools/cli/support";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode, POD_ADDRESS } from "../support/kubernetes-node";
import { createProject, type Project } from "../support/project";
import { startTraefik } from "../support/traefik";
import { until } from "../support/until";
import { platformProgram } from "./support";

const GATEWAY_API = "gateway.networking.k8s.io/v1";
const [OPERATOR, CONSOLE] = [`${POD_ADDRESS}:9090`, `${POD_ADDRESS}:8080`];
const nginx = (key: string) => `nginx.ingress.kubernetes.io/${key}`;

let cluster: Cluster;
let node: ReturnType<typeof playNode>;
let traefik: Awaited<ReturnType<typeof startTraefik>>;
let project: Project;

/** sless.example.com is an Ingress's, and gateway.example.com a Gateway's. */
function program(routing: object, gatewayRouting: object = {}) {
  const consoleAnnotations = { [nginx("auth-type")]: "basic", [nginx("auth-secret")]: "login" };
  const args = { createNamespace: false, console: { token: "hush" }, routing: { consoleAnnotations, ...routing } };
  const gateway = { host: "gateway.example.com", gateway: { name: "public", sectionName: "https" }, ...gatewayRouting };
  return `${platformProgram(args)}
    const { Routing } = require("pulumi-sless/platform");
    new Routing("gateway", { ...${JSON.stringify(gateway)}, operator: platform.operator });`;
}

/** Traefik serves a route a moment after it has written its status. Until then it has none, or answers as `before`. */
const served = (url: string, headers?: Record<string, string>, before?: number) =>
  until(
    async () => (({ status, data, headers }) => ({ status, data, headers }))(await traefik.call(url, headers)),
    ({ status }) => ![404, 503, before].includes(status),
  );

beforeAll(async () => {
  cluster = await startCluster();
  node = playNode(cluster, { routes: false });
  await cluster.installGatewayApi("1.5.1");
  traefik = await startTraefik(cluster, async ({ url, socket }, reply) => {
    if (url!.endsWith("/slow")) await sleep(3000);
    reply.end(`${(socket as any).target}${url}`);
  });

  const pems = await generate([{ name: "commonName", value: "sless.example.com" }], {
    keyType: "ec",
    algorithm: "sha256",
  });
  const object = (apiVersion: string, kind: string, name: string, rest: object = {}) => ({
    apiVersion,
    kind,
    metadata: { name, namespace: "sless" },
    ...rest,
  });
  const tls = { certificateRefs: [{ name: "certificate" }] };
  await cluster.apply(
    object("v1", "Namespace", "sless"),
    object("v1", "Node", "pretend"),
    object("v1", "Secret", "certificate", { stringData: { "tls.crt": pems.cert, "tls.key": pems.private } }),
    object("v1", "Secret", "login", {
      stringData: { auth: `ada:{SHA}${createHash("sha1").update("open sesame").digest("base64")}` },
    }),
    object("networking.k8s.io/v1", "IngressClass", "nginx", { spec: { controller: "k8s.io/ingress-nginx" } }),
    object(GATEWAY_API, "GatewayClass", "traefik", { spec: { controllerName: "traefik.io/gateway-controller" } }),
    object(GATEWAY_API, "Gateway", "public", {
      spec: {
        gatewayClassName: "traefik",
        listeners: [
          { name: "http", protocol: "HTTP", port: traefik.ports.http },
          { name: "https", protocol: "HTTPS", port: traefik.ports.https, tls },
        ],
      },
    }),
  );
  project = await createProject({
    program: program({ tlsSecret: "certificate" }),
    env: { KUBECONFIG: cluster.kubeconfig },
  });
  await project.up();
});
afterAll(async () => {
  project?.remove();
  await traefik?.stop();
  await node?.stop();
  await cluster?.stop();
});

test.each(["sless", "gateway"])("https://%s.example.com leads to the operator's pod", async (name) => {
  expect((await served(`https://${name}.example.com/fn/shop/api?a=1`)).data).toBe(`${OPERATOR}/fn/shop/api?a=1`);
});

test("ingress-504: a call that outlasts the controller's own timeout gets through our Ingress, and not a bare one", async () => {
  await cluster.kubectl(
    "-n",
    "sless",
    "create",
    "ingress",
    "bare",
    "--class=nginx",
    "--rule=bare.example.com/*=sless-operator:9090",
  );
  await served("http://bare.example.com/");

  const urls = ["https://sless.example.com/slow", "https://gateway.example.com/slow", "http://bare.example.com/slow"];
  const replies = await Promise.all(urls.map((url) => traefik.call(url)));

  expect(replies.map(({ status }) => status)).toEqual([200, 200, 504]);
});

test("the console asks for its login, and the API does not", async () => {
  const as = (login: string) => ({ Authorization: `Basic ${btoa(login)}` });

  expect((await served("https://sless.example.com/funcs/")).status).toBe(401);
  expect((await served("https://sless.example.com/funcs/", as("ada:guess"))).status).toBe(401);
  expect((await served("https://sless.example.com/funcs/", as("ada:open sesame"))).data).toBe(`${CONSOLE}/funcs/`);
  expect((await served("https://sless.example.com/v1/")).status).toBe(200);
});

test("a call in clear is sent to HTTPS by the Ingress, and has no route on the Gateway's plain listener", async () => {
  const { status, headers } = await served("http://sless.example.com/v1/");

  expect([status, headers.location]).toEqual([308, "https://sless.example.com/v1/"]);
  expect((await traefik.call("http://gateway.example.com/v1/")).status).toBe(404);
});

test("platform check finds the installation healthy", async () => {
  const { exitCode, all } = await cli(["platform", "check", "--kubeconfig", cluster.kubeconfig]);

  expect(all).toMatch(/ok +sless-operator is ready\nok +The HTTPRoute sless-operator is accepted/);
  expect(all).toMatch(/ok +The Gateway sless\/public is ready/);
  expect(exitCode).toBe(0);
});

test("a changed HTTPRoute is not ready on the strength of its earlier Accepted", async () => {
  const route = `/apis/${GATEWAY_API}/namespaces/sless/httproutes/sless-operator`;
  const annotations = { "pulumi.com/timeoutSeconds": "3" };
  project.setProgram(program({ tlsSecret: "certificate" }, { timeoutSec: 1000, annotations }));
  traefik.pause();
  onTestFinished(() => void traefik.resume());

  expect(await project.fails("up", "--yes", "--skip-preview")).toMatch(/HTTPRoute \(gateway\):.*error/s);
  const { metadata, status } = await cluster.get(route);
  expect(metadata.generation).toBe(2);
  expect(status.parents[0].conditions).toContainEqual(
    expect.objectContaining({ type: "Accepted", status: "True", observedGeneration: 1 }),
  );
});

test("with externalTls, a call that a proxy passes on in clear is served, and not sent round again", async () => {
  project.setProgram(program({ externalTls: true }, { timeoutSec: 2000 }));
  await project.up();

  expect((await served("http://sless.example.com/v1/", {}, 308)).data).toBe(`${OPERATOR}/v1/`);
  expect((await served("http://sless.example.com/funcs/", {}, 308)).status).toBe(401);
});
