import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:https";
import { connect, createServer as createTcpServer, type AddressInfo, type Server } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { TLSSocket } from "node:tls";
import { generate } from "selfsigned";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cluster } from "../../../src/clients/kubernetes/cluster";
import { findTarget } from "../../../src/clients/kubernetes/kubeconfig";
import { explain } from "../../../src/base/redact";
import { writeFiles } from "../../support/project";

const dir = mkdtempSync(join(tmpdir(), "sless-test-мой "));
const servers: Server[] = [];
let pems: Awaited<ReturnType<typeof generate>>;
let port: number;

async function listen(server: Server) {
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

const REPLIES: Record<string, [number, unknown]> = {
  "/apis": [200, { kind: "APIGroupList", groups: [{ name: "apps", versions: [{ version: "v1" }] }] }],
  "/api/v1/namespaces/gone": [404, { kind: "Status", reason: "NotFound" }],
  "/api/v1/namespaces/secret": [403, { kind: "Status", reason: "Forbidden", message: "not for you" }],
  "/api/v1/namespaces/portal": [200, "<html>Sign in</html>"],
};

beforeAll(async () => {
  const extensions = [{ name: "subjectAltName" as const, altNames: [{ type: 2 as const, value: "api.test" }] }];
  pems = await generate([{ name: "commonName", value: "admin" }], { keyType: "ec", algorithm: "sha256", extensions });
  const tls = { cert: pems.cert, key: pems.private, requestCert: true, rejectUnauthorized: false };
  const server = createServer(tls, ({ url, headers, socket }, reply) => {
    const who = headers.authorization ?? (socket as TLSSocket).getPeerCertificate().subject?.CN;
    const [status, body] = url === "/who" ? [200, { kind: "Who", who }] : (REPLIES[url!] ?? [404, "page not found"]);
    reply.writeHead(status, { Connection: "close" }).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  port = await listen(server);
  writeFiles(dir, { "ca.pem": pems.cert, "key.pem": pems.private, token: "from-file\n" });
});
afterAll(() => {
  for (const server of servers) server.close();
  rmSync(dir, { recursive: true });
});

function connectAs(user: object, more: object = {}, env: object = {}) {
  const cluster = {
    server: `https://127.0.0.1:${port}/`,
    "certificate-authority": "ca.pem",
    "tls-server-name": "api.test",
  };
  writeFiles(dir, {
    config: JSON.stringify({
      "current-context": "one",
      contexts: [{ name: "one", context: { cluster: "one", user: "one" } }],
      clusters: [{ name: "one", cluster: { ...cluster, ...more } }],
      users: [{ name: "one", user }],
    }),
  });
  return Cluster.connect({}, { KUBECONFIG: join(dir, "config"), ...env });
}
const who = async (user: object, more?: object) => (await (await connectAs(user, more)).get<any>("/who")).who;
const command = (script: string) => ({
  exec: {
    apiVersion: "v1",
    command: process.execPath,
    args: ["-e", script],
    env: [{ name: "TOKEN", value: "issued" }],
  },
});

describe("finding the cluster", () => {
  const file = (current: string, ...names: string[]) =>
    `current-context: "${current}"\r\n` +
    `contexts: [${names.map((name) => `{name: ${name}, context: {cluster: ${name}}}`)}]\r\n` +
    `clusters: [${names.map((name) => `{name: ${name}, cluster: {server: "${name} of ${names}"}}`)}]\r\n`;
  const env = { KUBECONFIG: ["missing", "first", "second"].map((name) => join(dir, name)).join(delimiter) };
  beforeAll(() => writeFiles(dir, { first: `\uFEFF${file("", "a", "b")}`, second: file("b", "b", "c") }));

  test.each([
    [{}, "b of a,b"],
    [{ context: "c" }, "c of b,c"],
    [{ context: "c", cluster: "a" }, "a of a,b"],
    [{ kubeconfig: join(dir, "second") }, "b of b,c"],
    [{ kubeconfig: file("d", "d") }, "d of d"],
  ])("%j is the server %s", (choice, server) => expect(findTarget(choice, env).cluster.server).toBe(server));

  test.each([
    [{ context: "typo" }, "no context called typo"],
    [{ cluster: "typo" }, "no server for the cluster typo"],
    [{ kubeconfig: "/no/such/file" }, "names no file"],
    [{ kubeconfig: "token: [hush" }, /^(?!.*hush).*is not a kubeconfig/s],
    [{ kubeconfig: join(dir, "first") }, "no kubeconfig with a current context"],
  ])("%j is refused", (choice, message) => expect(() => findTarget(choice, env)).toThrow(message));

  test("in a pod with no kubeconfig, it is the pod's own", () => {
    const inPod = { KUBECONFIG: join(dir, "missing"), KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "443" };
    expect(findTarget({}, inPod)).toMatchObject({
      cluster: { server: "https://[::1]:443" },
      user: { tokenFile: "token" },
    });
  });
});

describe("logging in", () => {
  test.each([
    [{ token: "plain" }, "Bearer plain"],
    [{ tokenFile: "token" }, "Bearer from-file"],
    [{ "auth-provider": { config: { "id-token": "oidc" } } }, "Bearer oidc"],
    [{ username: "a", password: "b" }, "Basic YTpi"],
    [{ "client-certificate": "ca.pem", "client-key": "key.pem" }, "admin"],
    [command("console.log(JSON.stringify({ status: { token: process.env.TOKEN } }))"), "Bearer issued"],
  ])("%j", async (user, seen) => expect(await who(user)).toBe(seen));

  test("with certificates in the file itself", async () => {
    const user = { "client-certificate-data": btoa(pems.cert), "client-key-data": btoa(pems.private) };
    expect(await who(user, { "certificate-authority": "", "certificate-authority-data": btoa(pems.cert) })).toBe(
      "admin",
    );
  });

  test("a failed login command is named with its complaint, and without its output", async () => {
    const failure = await who(command("console.log('hush'); console.error('expired'); process.exit(1)")).catch(explain);
    expect(failure).toMatch(/login command, .*, gave no credential\.\n\s+expired$/);
    expect(failure).not.toContain("hush");
  });

  test("a server is not trusted without its authority, unless the kubeconfig says so", async () => {
    const unknown = { "certificate-authority": "" };
    expect(await who({ token: "t" }, unknown).catch(explain)).toMatch(/could not be reached.*self.signed/s);
    expect(await who({ token: "t" }, { ...unknown, "insecure-skip-tls-verify": true })).toBe("Bearer t");
  });

  test.each(["http", "socks5"])("through a proxy-url of %s", async (scheme) => {
    let tunnels = 0;
    const tunnel = (socket, greeting) => {
      tunnels++;
      socket.write(greeting);
      socket
        .pipe(connect(port, "127.0.0.1"))
        .pipe(socket)
        .on("error", () => {});
    };
    const proxy =
      scheme === "http"
        ? createHttpServer().on("connect", (_, socket) => tunnel(socket, "HTTP/1.1 200 OK\r\n\r\n"))
        : createTcpServer(async (socket) => {
            await once(socket, "data");
            socket.write(Buffer.of(5, 0));
            await once(socket, "data");
            tunnel(socket, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
          });

    expect(await who({ token: "t" }, { "proxy-url": `${scheme}://127.0.0.1:${await listen(proxy)}` })).toBe("Bearer t");
    expect(tunnels).toBe(1);
  });

  test.each(["HTTPS_PROXY", "proxy-url"])("the proxy that %s names gets its password decoded", async (setting) => {
    const password = "p@ss/слово";
    const seen: string[] = [];
    const proxy = createHttpServer().on("connect", ({ url, headers }, socket) => {
      seen.push(`${url} ${Buffer.from(headers["proxy-authorization"]!.slice(6), "base64")}`);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket
        .pipe(connect(port, "127.0.0.1"))
        .pipe(socket)
        .on("error", () => {});
    });
    const given = { [setting]: `http://me:${encodeURIComponent(password)}@127.0.0.1:${await listen(proxy)}` };

    // Only the proxy knows this name. The kubeconfig and the environment each read only their own setting.
    const cluster = await connectAs({ token: "t" }, { server: "https://api.test", ...given }, given);
    expect(await cluster.get("/who")).toMatchObject({ who: "Bearer t" });
    expect(seen).toEqual([`api.test:443 me:${password}`]);
  });
});

describe("absence", () => {
  const get = async (path: string) => (await connectAs({})).get(path);

  test.each(["/api/v1/namespaces/gone", "/apis/not.installed/v1/things/one", "/apis/apps/v2/things/one"])(
    "%s is absent",
    async (path) => expect(await get(path)).toBeUndefined(),
  );

  test.each([
    ["/api/v1/namespaces/secret", /answered 403.*not for you/s],
    ["/api/v1/namespaces/portal", /answered 200.*not an answer of Kubernetes/s],
    ["/api/v1/namespaces/lost-by-a-proxy", /answered 404/],
    ["/apis/apps/v1/deployments/lost-by-a-proxy", /answered 404/],
  ])("%s is unknown", async (path, message) => expect(await get(path).catch(explain)).toMatch(message));
});
