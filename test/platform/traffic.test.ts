// Calls pass through our Ingresses and HTTPRoutes, carried by Traefik under Gateway API's own CRDs. One story.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "selfsigned";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startLocalCloud } from "../../src/tools/local-cloud";
import { startBrowser } from "../support/browser";
import { cli } from "../tools/cli/support";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode, POD_ADDRESS } from "../support/kubernetes-node";
import { createProject, type Project } from "../support/project";
import { asOneStory } from "../support/story";
import { startTraefik } from "../support/traefik";
import { until } from "../support/until";
import { djangoSite, viteSite } from "./domain-apps";
import { ALWAYS, CALLERS, whoReaches } from "./reach";
import { platformProgram } from "./support";

const GATEWAY_API = "gateway.networking.k8s.io/v1";
const [OPERATOR, CONSOLE] = [`${POD_ADDRESS}:9090`, `${POD_ADDRESS}:8080`];
const nginx = (key: string) => `nginx.ingress.kubernetes.io/${key}`;

let cluster: Cluster;
let node: ReturnType<typeof playNode>;
let traefik: Awaited<ReturnType<typeof startTraefik>>;
let project: Project;
let certificate: object;

/** sless.example.com is an Ingress's, and gateway.example.com a Gateway's. */
function program(routing: object, gatewayRouting: object = {}) {
  const consoleAnnotations = { [nginx("auth-type")]: "basic", [nginx("auth-secret")]: "login" };
  const args = {
    createNamespace: false,
    tenants: ["shop"],
    console: { token: "hush" },
    routing: { consoleAnnotations, ...routing },
  };
  const gateway = { host: "gateway.example.com", gateway: { name: "public" }, ...gatewayRouting };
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

asOneStory();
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
  certificate = { "tls.crt": pems.cert, "tls.key": pems.private };
  const tls = { certificateRefs: [{ name: "certificate" }] };
  await cluster.apply(
    object("v1", "Namespace", "sless"),
    object("v1", "Node", "pretend"),
    object("v1", "Secret", "certificate", { stringData: certificate }),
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
          {
            name: "https",
            protocol: "HTTPS",
            port: traefik.ports.https,
            tls,
            allowedRoutes: { namespaces: { from: "All" } },
          },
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

test("a Gateway's plain listener is refused by name, before any write", async () => {
  project.setProgram(program({ tlsSecret: "certificate" }, { gateway: { name: "public", sectionName: "http" } }));

  expect(await project.fails("up", "--yes", "--skip-preview")).toMatch(
    /no HTTPS listener called http[^]*Set sectionName to https/,
  );
  expect((await traefik.call("http://gateway.example.com/v1/")).status).toBe(404);
});

describe("a Domain", () => {
  const namespace = "sless-fn-shop";
  let cloud: Awaited<ReturnType<typeof startLocalCloud>>;
  let team: Project;
  let browser: Awaited<ReturnType<typeof startBrowser>>;
  let apps: string;

  /** What the operator makes for a function, with a pod that leads to the local cloud's. */
  async function publish(name: string, ip: string) {
    const metadata = { name, namespace, labels: { function: name } };
    await cluster.apply(
      { apiVersion: "v1", kind: "Service", metadata, spec: { selector: metadata.labels, ports: [{ port: 8080 }] } },
      { apiVersion: "v1", kind: "Pod", metadata, spec: { nodeName: "pretend", containers: [{ name, image: name }] } },
    );
    const status = { phase: "Running", podIP: ip, podIPs: [{ ip }], conditions: [{ type: "Ready", status: "True" }] };
    await cluster.request("PATCH", `/api/v1/namespaces/${namespace}/pods/${name}/status`, { status });
  }
  const withDomains = (more: string) => team.setProgram(`${apps}\n${more}`);
  const DOMAINS = `const routing = { tlsSecret: "certificate" };
    exports.url = new Domain("Витрина", { host: "https://Site.example.com/", function: site, routing }).url;
    new Domain("admin", { host: "admin.example.com", function: { namespace: "shop", name: admin.function.name }, routing: { gateway: { name: "public" } } });
    new Domain("inner", { host: "inner.example.com", function: inner, routing });`;

  beforeAll(async () => {
    [cloud, browser] = await Promise.all([
      startLocalCloud({ namespaces: ["shop"] }),
      startBrowser(traefik.ports.https),
    ]);
    const django = djangoSite();
    const env = { ...django.env, FUNCTION_URL: "https://admin.example.com" };
    apps = `const { Domain } = require("pulumi-sless/platform");
      const site = new sless.Service("site", { name: "site", sourceDir: ${JSON.stringify(await viteSite())} });
      const admin = new HttpFunction("admin", ${JSON.stringify({ name: "admin", sourceDir: django.dir, command: django.command, env })});
      const inner = new HttpFunction("inner", { name: "inner", sourceDir: "inner", access: "linked" });
      new HttpFunction("other", { name: "other", sourceDir: "inner" });
      exports.token = inner.token;`;
    team = await createProject({
      files: { "inner/handler.js": "exports.handle = ({ path }) => path;" },
      env: { ...cloud.env, SLESS_NAMESPACE: "shop", KUBECONFIG: cluster.kubeconfig },
    });
    for (const [index, name] of ["site", "admin", "inner"].entries()) await publish(name, `192.0.2.${20 + index}`);
  });
  afterAll(async () => {
    team?.remove();
    await Promise.all([browser?.close(), cloud?.stop()]);
  });

  test("is refused for a host that is held, a missing function, a certificate elsewhere, and an ingress that is not known", async () => {
    const attempt = async (args: object) => {
      const domain = {
        host: "new.example.com",
        function: { namespace: "shop", name: "site" },
        routing: { externalTls: true },
        ...args,
      };
      team.setProgram(`new (require("pulumi-sless/platform").Domain)("one", ${JSON.stringify(domain)});`);
      return team.fails("up", "--yes", "--skip-preview");
    };
    expect(await attempt({ host: "gateway.example.com" })).toContain("is held by HTTPRoute sless/sless-operator");
    expect(await attempt({ function: { namespace: "shop", name: "sight" } })).toContain("there is no Service sight");
    expect(await attempt({ routing: { tlsSecret: "certificate" } })).toContain(
      "there is no Secret sless-fn-shop/certificate",
    );
    expect(await attempt({})).toContain("Set routing.controllerNamespace");
    expect(await cluster.list(`/apis/networking.k8s.io/v1/namespaces/${namespace}/ingresses`)).toEqual([]);
  });

  test("admits the ingress to its function, and to no other", async () => {
    const edge = { name: "traefik", namespace: "edge", labels: CALLERS["the ingress"].labels };
    await cluster.apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "edge" } },
      { apiVersion: "v1", kind: "Secret", metadata: { name: "certificate", namespace }, stringData: certificate },
    );
    await until(() => cluster.exists("/api/v1/namespaces/edge/serviceaccounts/default"));
    await cluster.apply({
      apiVersion: "v1",
      kind: "Pod",
      metadata: edge,
      spec: { containers: [{ name: "a", image: "a" }] },
    });
    withDomains(DOMAINS);
    expect(await team.run("up", "--yes")).toContain('"https://site.example.com"');
    for (const [index, name] of ["site", "admin", "inner"].entries()) {
      traefik.realPods.set(
        `192.0.2.${20 + index}:8080`,
        Number(new URL(await cloud.control.sless.podOrigin("shop", name)).port),
      );
    }

    const callersOf = (name: string) => whoReaches(cluster, { namespace, labels: { function: name } }, CALLERS);
    for (const name of ["site", "admin"]) expect(await callersOf(name)).toEqual([...ALWAYS, "the ingress"]);
    expect(await callersOf("other")).toEqual(ALWAYS);
    const [{ metadata }] = await cluster.list(`/apis/networking.k8s.io/v1/namespaces/${namespace}/ingresses`);
    expect(metadata.annotations).toMatchObject({
      [nginx("proxy-read-timeout")]: "930",
      [nginx("proxy-body-size")]: "33m",
    });
  });

  test("passes redirects, cookies and streams as they are, and leaves a private function private", async () => {
    const { status, headers } = await served("https://site.example.com/enter");
    expect([status, headers.location, headers["set-cookie"]]).toEqual([302, "/home", ["sid=1; Path=/"]]);
    const events = (await traefik.call("https://site.example.com/events", {}, { responseType: "stream" })).data[
      Symbol.asyncIterator
    ]();
    expect(String((await events.next()).value)).toContain("first");
    await traefik.call("https://site.example.com/finish");
    expect(String((await events.next()).value)).toContain("last");

    expect((await served("https://inner.example.com/a")).status).toBe(401);
    const authorization = `Bearer ${(await team.outputs()).token}`;
    expect((await served("https://inner.example.com/a", { authorization })).data).toBe("/a");
  });

  test("serves a Vite site and Django's admin to a browser, with their assets", async () => {
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    page.setDefaultTimeout(120_000);
    const failed: string[] = [];
    page.on(
      "response",
      (reply) => reply.status() >= 400 && !reply.url().endsWith("favicon.ico") && failed.push(reply.url()),
    );
    await page.goto("https://site.example.com/");
    const heading = page.getByText("by WebSocket");
    expect(await heading.evaluate((one) => getComputedStyle(one).color)).toBe("rgb(1, 2, 3)");

    await served("https://admin.example.com/admin/");
    await page.goto("https://admin.example.com/admin/");
    await page.fill("#id_username", "ann");
    await page.fill("#id_password", "correct horse");
    await page.click("[type=submit]");
    await page.waitForURL("https://admin.example.com/admin/");
    expect(await page.locator("#header").evaluate((one) => getComputedStyle(one).display)).toBe("flex");
    expect(failed).toEqual([]);
  });

  test("is refused twice in one program, and goes with its stack", async () => {
    withDomains(`${DOMAINS}\nnew Domain("again", { host: "site.example.com", function: inner, routing });`);
    expect(await team.fails("preview")).toMatch(/the host site.example.com is held by Domain "(Витрина|again)"/);
    await team.destroy();
    await until(async () => (await traefik.call("https://site.example.com/")).status === 404);
    expect(await whoReaches(cluster, { namespace, labels: { function: "site" } }, CALLERS)).toEqual(ALWAYS);
  });
});

test("/v1 is kept to given networks, or to another host, while /fn stays public", async () => {
  project.setProgram(
    program({ tlsSecret: "certificate", api: { allow: ["10.0.0.0/8"] } }, { api: { host: "api.example.com" } }),
  );
  await project.up();

  expect((await served("https://sless.example.com/v1/namespaces", {}, 200)).status).toBe(403);
  await until(async () => (await traefik.call("https://gateway.example.com/v1/namespaces")).status === 404);
  for (const url of ["sless.example.com/fn/a/b", "gateway.example.com/fn/a/b", "api.example.com/v1/namespaces"]) {
    expect((await served(`https://${url}`)).status, url).toBe(200);
  }
});

test("a changed HTTPRoute is not ready on the strength of its earlier Accepted", async () => {
  const route = `/apis/${GATEWAY_API}/namespaces/sless/httproutes/sless-operator`;
  const annotations = { "pulumi.com/timeoutSeconds": "3" };
  const { generation } = (await cluster.get(route)).metadata;
  project.setProgram(program({ tlsSecret: "certificate" }, { timeoutSec: 1000, annotations }));
  traefik.pause();
  onTestFinished(() => void traefik.resume());

  expect(await project.fails("up", "--yes", "--skip-preview")).toMatch(/HTTPRoute \(gateway\):.*error/s);
  const { metadata, status } = await cluster.get(route);
  expect(metadata.generation).toBe(generation + 1);
  expect(status.parents[0].conditions).toContainEqual(
    expect.objectContaining({ type: "Accepted", status: "True", observedGeneration: generation }),
  );
});

test("with externalTls, a call that a proxy passes on in clear is served, and not sent round again", async () => {
  project.setProgram(program({ externalTls: true }, { timeoutSec: 2000 }));
  await project.up();

  expect((await served("http://sless.example.com/v1/", {}, 308)).data).toBe(`${OPERATOR}/v1/`);
  expect((await served("http://sless.example.com/funcs/", {}, 308)).status).toBe(401);
});
