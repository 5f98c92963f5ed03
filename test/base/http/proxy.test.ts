import { once } from "node:events";
import { createServer, type Server } from "node:http";
import https from "node:https";
import { type AddressInfo, connect } from "node:net";
import { generate } from "selfsigned";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { Deadline } from "../../../src/base/http/deadline";
import { proxyFor } from "../../../src/base/http/proxy";
import { NubesApi } from "../../../src/clients/nubes/api";
import { explain } from "../../../src/base/redact";
import { SlessApi } from "../../../src/clients/sless/api";

// Only the proxy below knows this name: it leads every tunnel to the service on loopback.
const HOST = "platform.test";
const PASSWORD = "p@ss/слово";

let service: Server, proxy: Server, address: string;
let refusal: number | undefined;
let seen: { line: string; login?: string }[];

const listen = async (server: Server) => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
};

beforeAll(async () => {
  const pems = await generate([{ name: "commonName", value: HOST }], { keyType: "ec", algorithm: "sha256" });
  https.globalAgent.options.ca = pems.cert;
  service = https.createServer({ key: pems.private, cert: pems.cert }, ({ url }, response) => {
    if (url!.includes("/forbidden/")) response.statusCode = 403;
    response.end(url!.includes("instances") ? '{"results":[]}' : "[]");
  });
  const servicePort = await listen(service);
  const record = ({ method, url, headers }) => {
    const login = headers["proxy-authorization"] && Buffer.from(headers["proxy-authorization"].slice(6), "base64");
    seen.push({ line: `${method} ${url}`, login: login?.toString() });
  };
  proxy = createServer((request, response) => {
    record(request as any);
    response.writeHead(refusal ?? 200).end(refusal ? "<html><title>Access denied</title></html>" : "[]");
  }).on("connect", (request, socket) => {
    record(request as any);
    socket.on("error", () => {});
    if (refusal) return void socket.end(`HTTP/1.1 ${refusal} No\r\nContent-Length: 0\r\n\r\n`);
    const upstream = connect(servicePort, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket.pipe(upstream.on("error", () => {})).pipe(socket);
  });
  address = `127.0.0.1:${await listen(proxy)}`;
});
afterAll(() => [service, proxy].forEach((server) => server.close().closeAllConnections()));

beforeEach(() => {
  [refusal, seen] = [undefined, []];
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => void vi.unstubAllEnvs());

const sless = (endpoint = `https://${HOST}`, limitMs = 20_000, namespace = "ns") =>
  new SlessApi({ endpoint, namespace, token: "token-1" }, new Deadline(limitMs)).list("service");
const nubes = () =>
  new NubesApi({ endpoint: `https://${HOST}`, token: "token-1" }, new Deadline(20_000)).listInstances("x");
const withLogin = () => `http://me:${encodeURIComponent(PASSWORD)}@${address}`;
const failureOf = (call: Promise<unknown>) => call.then(() => "no failure", explain);

test("a proxy with no scheme is an HTTP one", async () => {
  vi.stubEnv("HTTPS_PROXY", address);
  expect([await sless(), await nubes()]).toEqual([[], []]);
  expect(seen.map(({ line }) => line)).toEqual([`CONNECT ${HOST}:443`, `CONNECT ${HOST}:443`]);
});

test.for(["https", "http"])("a password is decoded for the proxy of an %s endpoint", async (scheme) => {
  vi.stubEnv(`${scheme}_proxy`, withLogin());
  expect(await sless(`${scheme}://${HOST}`)).toEqual([]);
  expect(seen.map(({ login }) => login)).toEqual([`me:${PASSWORD}`]);
});

describe.for([sless, nubes])("client %#", (client) => {
  test.for([403, 404, 407])("a %i to CONNECT is the proxy's, and is not tried again", async (status) => {
    vi.stubEnv("HTTPS_PROXY", withLogin());
    refusal = status;
    const message = await failureOf(client());
    expect(message).toContain(
      `cannot reach https://${HOST}: the proxy http://${address} (HTTPS_PROXY) answered ${status}`,
    );
    expect(message).not.toMatch(/token|DDoS|p@ss|p%40ss/);
    expect(seen).toHaveLength(1);
  });
});

test("a 403 through the tunnel is the service's", async () => {
  vi.stubEnv("HTTPS_PROXY", address);
  expect(await failureOf(sless(undefined, undefined, "forbidden"))).toMatch(/refused the token \(403\)/);
});

test("a proxy that cannot connect, refuses plain HTTP, or is down, is named", async () => {
  vi.stubEnv("ALL_PROXY", withLogin());
  const label = `the proxy http://${address} (ALL_PROXY)`;
  refusal = 502;
  expect(await failureOf(sless(undefined, 500))).toContain(`${label} answered 502`);
  refusal = 403;
  expect(await failureOf(sless(`http://${HOST}`))).toContain(`"Access denied" (by way of ${label})`);

  const stopped = createServer();
  const port = await listen(stopped);
  stopped.close();
  vi.stubEnv("ALL_PROXY", `127.0.0.1:${port}`);
  expect(await failureOf(sless(undefined, 500))).toMatch(/ECONNREFUSED.*through the proxy .* \(ALL_PROXY\)/);
});

test.for(["socks5://me:hunter2@proxy.test:1080", "http://me:12/hunter2@proxy.test", "me:hunter2#x@proxy.test:3128"])(
  "%s is refused without being quoted",
  (value) => {
    expect(() => proxyFor(`https://${HOST}`, { HTTPS_PROXY: value })).toThrow(
      /^HTTPS_PROXY is not the URL of an HTTP or HTTPS proxy\.$/,
    );
  },
);

test.for([
  ["https://api.corp.test", "other.test, CORP.test", true],
  ["https://api.corp.test", ".corp.test", true],
  ["https://api.corp.test", "*.corp.test:443", true],
  ["https://api.corp.test", "*", true],
  ["https://10.1.2.3", "10.0.0.0/8", true],
  ["https://[fd00::1]:8443", "fd00::/8", true],
  ["https://[fd00::1]", "fd00::1", true],
  ["https://localhost:8443", "", true],
  ["https://api.corp.test", "corp.test:8443", false],
  ["https://api.notcorp.test", "corp.test,10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8", false],
] as const)("%s with NO_PROXY=%s goes direct: %s", ([url, NO_PROXY, direct]) => {
  expect(proxyFor(url, { HTTPS_PROXY: "proxy.test:3128", NO_PROXY }) === undefined).toBe(direct);
});
