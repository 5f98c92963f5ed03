import { once } from "node:events";
import { createServer, request } from "node:http";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { rawSless } from "../../support/raw-sless";
import { until } from "../../support/until";
import { ownServer } from "./own-server";

const app = ownServer(`
  let [written, hops] = [0, 0];
  server.on("upgrade", (request, socket) => {
    socket.write("HTTP/1.1 101 Switching Protocols\\r\\nConnection: Upgrade\\r\\nUpgrade: websocket\\r\\n\\r\\n");
    socket.pipe(socket);
  });
  return async (request, response) => {
    const { method, url, headers, rawHeaders } = request;
    const { pathname, searchParams } = new URL("http://pod" + url);
    const to = searchParams.get("to");
    switch (pathname) {
      case "/redirect":
        return response.writeHead(searchParams.get("status"), { "set-cookie": "a=1", ...(to && { location: to }) }).end();
      case "/loop": return hops++, response.writeHead(302, { location: "/loop" }).end();
      case "/counts": return response.end(JSON.stringify({ written, hops }));
      case "/gzip": return response.writeHead(200, { "content-encoding": "gzip" }).end(require("zlib").gzipSync("text"));
      case "/unchanged": return response.writeHead(304, { "content-encoding": "gzip" }).end();
      case "/mirror": return response.flushHeaders(), request.pipe(response);
      case "/breaks": return response.write("half", () => response.destroy());
      case "/stalls": return response.write("half");
      case "/refuses": return response.writeHead(413).end("too large");
      case "/flood":
        for (; written < 200; written++) {
          if (!response.write(Buffer.alloc(2 ** 20))) await require("events").once(response, "drain");
        }
        return response.end();
    }
    const body = JSON.stringify({ method, url, headers, rawHeaders, body: (await request.toArray()).join("") });
    response.writeHead(201, { "set-cookie": ["a=1", "b=2"], "content-length": Buffer.byteLength(body) }).end(body);
  };`);

let cloud, sless;

beforeAll(async () => {
  cloud = await startLocalCloud();
  sless = rawSless(cloud);
  await sless.deploy("services/app", app);
  await sless.answers("app", 201);
});
afterEach(() => cloud.control.clearFaults());
afterAll(() => cloud.stop());

/** A request that is still open, with its target as it is written here. */
const open = (target, options = {}) =>
  request(cloud.env.SLESS_ENDPOINT, { path: `/fn/${sless.namespace}/${target}`, agent: false, ...options });

async function call(target, { body, ...options } = {}) {
  const [reply] = await once(open(target, options).end(body), "response");
  const bytes = await buffer(reply);
  const seen = bytes[0] === "{".charCodeAt(0) ? JSON.parse(bytes) : undefined;
  return { status: reply.statusCode, headers: reply.headers, bytes, seen };
}

const redirect = (status, to, options) => call(`app/redirect?${new URLSearchParams({ status, to })}`, options);

test("a call reaches the pod byte for byte, from an ingress and under the Service's name", async () => {
  const target = "//a/../%2F%d1%8f?b=1&a=x%20y&flag&z=%FF&'";
  const headers = { "X-Twice": ["1", "2"], "X-Forwarded-For": "203.0.113.9", "X-Forwarded-Proto": "https" };
  const reply = await call(`app${target}`, { method: "PATCH", headers, body: "привет" });
  expect(reply).toMatchObject({ status: 201, headers: { "set-cookie": ["a=1", "b=2"] } });
  expect(reply.seen).toMatchObject({ method: "PATCH", url: target, body: "привет" });
  expect(reply.seen.rawHeaders.join()).toContain("X-Twice,1,X-Twice,2");
  expect(reply.seen.headers).toMatchObject({
    host: `app.sless-fn-${sless.namespace}.svc.cluster.local:8080`,
    "user-agent": "Go-http-client/1.1",
    "x-forwarded-for": "127.0.0.1",
    "x-forwarded-proto": "http",
    "x-forwarded-host": new URL(cloud.env.SLESS_ENDPOINT).host,
  });
  expect((await call("app?q")).seen.url).toBe("/?q");
  expect(Number((await call("app", { method: "HEAD" })).headers["content-length"])).toBeGreaterThan(100);

  const direct = await cloud.control.sless.podOrigin(sless.namespace, "app");
  expect((await (await fetch(direct)).json()).headers.host).toBe(new URL(direct).host);
});

test("redirects are followed as Go follows them", async () => {
  const post = { method: "POST", body: "form", headers: { cookie: "mine=1", authorization: "secret" } };
  for (const status of [301, 302, 303]) {
    const { seen, headers } = await redirect(status, "next?x=1", post);
    expect(seen).toMatchObject({ method: "GET", url: "/next?x=1", body: "", headers: post.headers });
    expect(seen.headers.referer).toContain(":8080/redirect?");
    expect(headers["set-cookie"]).toEqual(["a=1", "b=2"]);
  }
  expect((await redirect(307, "/next", { method: "DELETE" })).seen.method).toBe("DELETE");
  expect(await redirect(308, "/next", post)).toMatchObject({ status: 308, headers: { location: "/next" } });
  expect(await redirect(302, "")).toMatchObject({ status: 302, headers: { "set-cookie": ["a=1"] } });

  expect(await call("app/loop")).toMatchObject({
    status: 502,
    seen: { error: expect.stringContaining("10 redirects") },
  });
  expect((await call("app/counts")).seen.hops).toBe(10);
});

test("a redirect to another host loses the caller's secrets, and is followed only on loopback", async () => {
  const other = createServer(({ headers }, response) => response.end(JSON.stringify(headers))).listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const headers = { cookie: "mine=1", authorization: "secret", "x-mine": "1" };
  const { seen } = await redirect(302, `http://127.0.0.1:${other.address().port}/`, { headers });
  expect([seen.cookie, seen.authorization, seen["x-mine"]]).toEqual([undefined, undefined, "1"]);

  await sless.deploy("functions/private", app);
  const unrouted = await redirect(302, `http://private.sless-fn-${sless.namespace}.svc.cluster.local:8080/`);
  expect(unrouted).toMatchObject({ status: 502, seen: { error: expect.stringContaining("no such host") } });

  for (const to of ["http://elsewhere.invalid/", "https://elsewhere.invalid/"]) {
    const refused = { status: 502, seen: { error: expect.stringContaining(`no redirect to ${to.slice(0, -1)}`) } };
    expect(await redirect(302, to)).toMatchObject(refused);
  }
});

test("gzip is unpacked only for a caller that named no encoding", async () => {
  const plain = await call("app/gzip");
  expect([String(plain.bytes), plain.headers["content-encoding"]]).toEqual(["text", undefined]);
  expect((await call("app/unchanged")).status).toBe(304);
  const packed = await call("app/gzip", { headers: { "accept-encoding": "gzip" } });
  expect([String(gunzipSync(packed.bytes)), packed.headers["content-encoding"]]).toEqual(["text", "gzip"]);
});

test("bodies stream both ways, and a caller that does not read holds the pod back", async () => {
  const upload = open("app/mirror", { method: "POST" });
  upload.write("first");
  const [mirrored] = await once(upload, "response");
  expect(String(await once(mirrored, "data"))).toBe("first");
  Readable.from(Array(200).fill(Buffer.alloc(2 ** 20))).pipe(upload);
  expect(await mirrored.reduce((bytes, { length }) => bytes + length, 0)).toBe(200 * 2 ** 20);

  const [flood] = await once(open("app/flood").end(), "response");
  let written;
  await until(async () => written === (written = (await call("app/counts")).seen.written));
  expect(written).toBeLessThan(50);
  expect(await flood.reduce((bytes, { length }) => bytes + length, 0)).toBe(200 * 2 ** 20);

  const refused = await sless.call("app/refuses", { method: "POST", body: Buffer.alloc(20 * 2 ** 20) });
  expect(refused).toMatchObject({ status: 413, text: "too large" });
});

test("a reply that breaks off or outlasts the time limit is broken for the caller too", async () => {
  await expect(call("app/breaks")).rejects.toThrow(/aborted|hang up/);
  cloud.control.inject("A25");
  await expect(call("app/stalls")).rejects.toThrow("aborted");
  expect(cloud.control.fired).toContain("A25");
});

test("only under A38 do Host, redirects and WebSockets pass", async () => {
  const headers = { connection: "Upgrade", upgrade: "websocket" };
  const plain = await call("app", { method: "POST", headers, body: "kept" });
  expect([plain.status, plain.seen.body, plain.seen.headers.upgrade]).toEqual([201, "kept", undefined]);

  cloud.control.inject("A38");
  expect((await call("app")).seen.headers.host).toBe(new URL(cloud.env.SLESS_ENDPOINT).host);
  expect(await redirect(302, "/next")).toMatchObject({ status: 302, headers: { "set-cookie": ["a=1"] } });
  const [reply, socket] = await once(open("app", { headers }).end(), "upgrade");
  expect([reply.headers.upgrade, await text(socket.end("ping"))]).toEqual(["websocket", "ping"]);
  expect((await call("absent", { headers })).status).toBe(404);
});
