// What every app must see and every caller must get, in any language and however the app is served.
//
// A site is a small app with these paths:
//   /seen…     JSON: { method, path, query, host, scheme, prefix, address, cookie, names, url, size, sha256 }. `query` is as it
//              came, `names` are the headers', `url` is FUNCTION_URL, and the last two describe the body, read as a stream.
//   /reply?HEX the reply { status, headers: [[name, value]] } whose JSON that is, with the body "the app's own body"
//   /bytes?N   N bytes that count from 0 to 255 over and over, as a stream, with their Content-Length
//   /events    server-sent events: "one", and "two" once /release has been called
//   /say?WORD  prints the word
//   /fail      throws "planned failure"; /break throws it in the middle of a reply
//   /socket    a WebSocket that sends back what it gets, if the site has `hasSockets`
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { beforeAll, describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { FROM_HEADER, KEPT_OUTPUT, KEY_HEADER, QUESTION_HEADER } from "../../../src/pod/protocol/questions";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { until } from "../../support/until";
import { open, send, Visitor } from "./client";
import { deploy, type Deployed, KEY, type Options } from "./deploy";

export interface Site extends Options {
  files: Record<string, string>;
  hasSockets?: boolean;
}

/** Each way in which a runtime may load the wrapper, and a cluster may probe it. */
export const RUNTIME_FAULTS = ["aws-event", "load-after-listen", "no-readiness-probe", "liveness-probe"];
export const PYTHON_RUNTIME_FAULTS = [...RUNTIME_FAULTS, "load-on-thread", "threading-server"];

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const MB = 2 ** 20;

const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");
const reply = (status: number, ...headers: string[][]) =>
  `/reply?${Buffer.from(JSON.stringify({ status, headers })).toString("hex")}`;
const redirect = (status: number, to: string, ...cookies: string[]) =>
  reply(status, ["location", to], ...cookies.map((cookie) => ["set-cookie", cookie]));
const NAVIGATION = { headers: { "sec-fetch-mode": "navigate" } };

const CHECKS: Record<string, (app: Deployed) => Promise<void>> = {
  async "the method, the query and the body arrive byte for byte"({ send }) {
    const query = "b=1&a=x%20y&flag&z=%FF&a=+";
    for (const method of ["POST", "PUT", "PATCH", "DELETE"]) {
      const headers = { "content-length": 256 };
      const { json } = await send(`/seen/it?${query}`, { method, headers, body: EVERY_BYTE });
      expect(json).toMatchObject({ method, path: "/seen/it", query, size: 256, sha256: sha256(EVERY_BYTE) });
    }
    const chunked = await send("/seen", { method: "POST", body: Readable.from([EVERY_BYTE, EVERY_BYTE]) });
    expect(chunked.json.size).toBe(512);
    expect((await send("/seen", { headers: { connection: "upgrade", upgrade: "h2c" } })).json.path).toBe("/seen");
  },

  async "the status, the headers and the bytes come back, and HEAD has its length"({ send }) {
    const teapot = await send(reply(422, ["x-why", "because"]));
    expect([teapot.status, teapot.headers["x-why"], teapot.text]).toEqual([422, "because", "the app's own body"]);
    expect((await send("/bytes?256")).bytes).toEqual(EVERY_BYTE);
    const head = await send("/bytes?256", { method: "HEAD" });
    expect([head.headers["content-length"], head.text]).toEqual(["256", ""]);
  },

  async "the app knows its prefix, its public host and its caller, whatever the caller claims"({ send, url, prefix }) {
    const lies = { "x-forwarded-host": "evil.test", "x-forwarded-prefix": "/evil", "x-forwarded-for": "192.0.2.9" };
    Object.assign(lies, { forwarded: "host=evil.test", "x-forwarded-ssl": "on" });
    const { json } = await send("/seen", { localAddress: "127.0.0.7", headers: { ...lies, [KEY_HEADER]: KEY } });
    expect(json).toMatchObject({ host: new URL(url).host, scheme: "http", prefix, url, address: "127.0.0.7" });
    for (const name of [KEY_HEADER, "forwarded", "x-forwarded-ssl"]) expect(json.names).not.toContain(name);
    expect((await send("/seen", { localAddress: "127.0.0.8" })).json.address).toBe("127.0.0.8");
  },

  async "cookies are confined to the function"({ send, prefix }) {
    const cookies = [
      ["a=1; Path=/; HttpOnly", `a=1; HttpOnly; Path=${prefix}`],
      ["b=2", `b=2; Path=${prefix}`],
      ["c=3;path=/; PATH=/admin/", `c=3; Path=${prefix}/admin/`],
      [`d=4; Path=${prefix}/x`, `d=4; Path=${prefix}/x`],
      [`e=5; Path=${prefix}-other`, `e=5; Path=${prefix}${prefix}-other`],
      ["__Host-f=6; Secure; Path=/", `__Secure-sless-host-f=6; Secure; Path=${prefix}`],
    ];
    const { headers } = await send(reply(200, ...cookies.map(([set]) => ["set-cookie", set!])));
    const parts = (cookie = "") => cookie.split(/;\s*/).sort();
    expect(headers["set-cookie"]!.map(parts)).toEqual(cookies.map(([, confined]) => parts(confined)));
    const back = await send("/seen", { headers: { cookie: "a=1; __Secure-sless-host-f=6" } });
    expect(back.json.cookie).toBe("a=1; __Host-f=6");
  },

  async "a browser is redirected inside the function, with its cookies"({ url, prefix }) {
    const { origin } = new URL(url);
    for (const to of [
      "/seen/x",
      "seen/x",
      "../../../seen/x",
      `${origin}/seen/x`,
      `${url}/seen/x`,
      `${prefix}/seen/x`,
    ]) {
      const landed = await new Visitor(true).visit(url + redirect(302, `${to}?a=%FF`, "sid=1; Path=/"), {
        method: "POST",
      });
      expect([landed.url, landed.json]).toMatchObject([`${url}/seen/x?a=%FF`, { method: "GET", cookie: "sid=1" }]);
    }
  },

  async "a browser that is sent to another host, or another function, gets there with its cookies"({ send, url }) {
    const sibling = url.replace(/\w+$/, "other/login");
    const targets = ['https://login.example.test/auth?next=%2Fx&s="<b>', sibling, new URL(sibling).pathname];
    for (const target of targets) {
      const { headers, text } = await send(redirect(302, target, "state=7"), NAVIGATION);
      const sentTo = headers.location ?? String(headers.refresh).replace("0;url=", "");
      expect([new URL(sentTo, url).href, headers["set-cookie"]]).toEqual([
        new URL(target, url).href,
        [expect.stringMatching(/^state=7; Path=\/fn\//)],
      ]);
      expect(text).not.toContain("<b>");
    }
  },

  async "any other client ends at the reply that the app would give it"({ url }) {
    const visitor = new Visitor();
    await visitor.visit(url + reply(200, ["set-cookie", "old=1"], ["set-cookie", "kept=1"]));
    const last = redirect(301, "/seen/end", "b=2", "elsewhere=3; Path=/admin");
    const chain = redirect(303, redirect(302, last), "a=1", "old=; Max-Age=0");
    const ended = await visitor.visit(url + chain, { method: "POST", body: "form" });
    expect(ended.json).toMatchObject({ method: "GET", path: "/seen/end", size: 0 });
    expect(ended.json.cookie.split("; ").sort()).toEqual(["a=1", "b=2", "kept=1"]);
    expect((await visitor.jar.getCookies(`${url}/admin`)).map(({ key }) => key).sort()).toEqual([
      "a",
      "b",
      "elsewhere",
      "kept",
    ]);

    for (const [body, cookies] of [
      ["form", []],
      ["form", ["c=3"]],
      [undefined, ["c=3"]],
    ] as const) {
      const again = await new Visitor().visit(url + redirect(307, "/seen", ...cookies), { method: "POST", body });
      expect(again.json).toMatchObject({ method: "POST", path: "/seen", size: body?.length ?? 0 });
      expect(again.json.cookie || undefined).toBe(cookies[0]);
    }

    await using elsewhere = createServer((req, res) => res.end(`elsewhere ${req.url}`)).listen(0, "127.0.0.1");
    await once(elsewhere, "listening");
    const away = await visitor.visit(url + redirect(302, `http://127.0.0.1:${(elsewhere.address() as any).port}/x`));
    elsewhere.closeAllConnections();
    expect(away.text).toBe("elsewhere /x");
  },

  async "server-sent events arrive one by one"({ url, send }) {
    const events = (await open(`${url}/events`)).setEncoding("utf8");
    expect(await once(events, "data")).toEqual(["data: one\n\n"]);
    events.pause();
    await send("/release");
    expect((await events.toArray()).join("")).toBe("data: two\n\n");
  },

  async "an error is a bare 500 with its trace in the log, and a reply that breaks off is no whole one"(app) {
    const failed = await app.send("/fail");
    expect([failed.status, failed.text]).toEqual([500, expect.stringContaining("Internal Server Error")]);
    expect(failed.text).not.toContain("planned");
    await until(app.logs, (text) => text.includes("planned failure"));
    const broken = await app.send("/break").catch(() => undefined);
    expect(broken?.status ?? 502).toBe(502);
  },

  async "the logs need the key"({ send }) {
    await send("/say?marmalade");
    const logs = (headers: object) => send("", { headers: { [QUESTION_HEADER]: "logs", ...headers } });
    const { json } = await until(
      () => logs({ [KEY_HEADER]: KEY }),
      ({ json }) => json.lines.some(({ text }) => text === "marmalade"),
    );
    const next = json.first + json.lines.length;
    const later = await logs({ [KEY_HEADER]: KEY, [FROM_HEADER]: next });
    expect([later.json.pod, later.json.first, later.text.includes('"marmalade"')]).toEqual([json.pod, next, false]);
    for (const refused of [await logs({}), await logs({ [KEY_HEADER]: `${KEY}0` })]) {
      expect([refused.status, refused.text.includes("marmalade")]).toEqual([403, false]);
    }
  },

  async "the kubelet and a deployment are answered without the app"({ send, revision, ask }) {
    expect((await send("/fail", { headers: { "user-agent": "kube-probe/1.34" } })).status).toBe(200);
    expect((await ask()).json).toEqual({ revision, ready: true });
    const echo = await send("/fail/a%2Fb?z=%FF&a", { headers: { [QUESTION_HEADER]: "echo" } });
    expect([echo.status, echo.json.target]).toEqual([418, "/fail/a%2Fb?z=%FF&a"]);
  },
};

const checkAll = async (app: Deployed) => {
  for (const check of Object.values(CHECKS)) await check(app);
};

async function echoOver(url: string, options = {}) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/socket`, options);
  await once(socket, "open");
  socket.send("привет");
  const [message] = await once(socket, "message");
  socket.terminate();
  return String(message);
}

/** `faults` are the runtime's, under each of which the whole table is run again. */
export function httpTable(sites: Record<string, Site>, faults: string[]) {
  describe.concurrent.for(Object.entries(sites))("%s", ([, { files, hasSockets, ...options }]) => {
    describe("behind a proxy like Go's client", { concurrent: false }, () => {
      let app: Deployed;
      beforeAll(async () => void (app = await deploy(files, options)));

      test.for(Object.entries(CHECKS))("%s", ([, check]) => check(app));

      test("a call that did not come through /fn has no prefix, and keeps its own redirects and cookies", async () => {
        const pod = await app.podOrigin();
        const headers = { host: "shop.test", "x-forwarded-proto": "https", "x-forwarded-prefix": "/evil" };
        const { json } = await send(`${pod}/seen`, { headers });
        expect([json.host, json.scheme, json.path]).toEqual(["shop.test", "https", "/seen"]);
        const own = await send(pod + redirect(302, "/login", "sid=1; Path=/"), {
          headers: { ...headers, ...NAVIGATION.headers },
        });
        expect([own.status, own.headers.location, own.headers["set-cookie"]]).toEqual([
          302,
          "/login",
          ["sid=1; Path=/"],
        ]);
        // uvicorn is told its root once, at its start.
        if (!options.command?.includes("uvicorn")) expect(json.prefix || "").toBe("");
        if (hasSockets) expect(await echoOver(pod)).toBe("привет");
      });

      test("only the last of its output is kept", async () => {
        const words = Array.from({ length: 80 }, (_, index) => `${index}-${"x".repeat(3900)}`);
        for (const word of words) await app.send(`/say?${word}`);
        const kept = await until(app.logs, (text) => text.includes(words.at(-1)!));
        expect([kept.length < KEPT_OUTPUT.bytes, kept.includes("marmalade")]).toEqual([true, false]);
      });
    });

    test("bodies that are larger than its memory pass both ways", async () => {
      const { url, send } = await deploy(files, { ...options, memoryMb: 192 });
      const block = Buffer.alloc(MB, EVERY_BYTE);
      const body = Readable.from(Array(200).fill(block));
      const { json } = await send("/seen", { method: "POST", headers: { "content-length": 200 * MB }, body });
      const received = createHash("sha256");
      for await (const chunk of await open(`${url}/bytes?${200 * MB}`)) received.update(chunk);
      expect([json.size, json.sha256]).toEqual([200 * MB, received.digest("hex")]);
    });

    test("behind a proxy that passes on redirects, Host and WebSockets", async () => {
      await using on = await startLocalCloud({ faults: ["A38"] });
      const app = await deploy(files, { ...options, on });
      await checkAll(app);
      const { status, headers } = await app.send(redirect(302, "/login", "sid=1"), NAVIGATION);
      expect([status, headers.location]).toEqual([302, `${app.prefix}/login`]);
      if (hasSockets) expect(await echoOver(app.url)).toBe("привет");
    });

    test.for(faults)("under the fault %s", async (fault) => {
      await using on = await startLocalCloud({ faults: [fault] });
      await checkAll(await deploy(files, { ...options, on }));
    });

    test("a private one serves its token alone", async () => {
      const app = await deploy(files, { ...options, token: "the-token", probe: { path: "/seen", expectStatus: 200 } });
      const as = (authorization: string) => app.send("/seen", { headers: { authorization } });
      for (const header of ["Bearer the-token", "bearer  the-token"]) expect((await as(header)).status).toBe(200);
      const wrong = [
        "",
        "Bearer",
        "Bearer the-toke",
        "Bearer the-token2",
        "Bearer THE-TOKEN",
        "Basic the-token",
        "Bearer é",
      ];
      const refused = await Promise.all([
        ...wrong.map(as),
        app.send("/seen?authorization=Bearer+the-token", { method: "OPTIONS" }),
        app.send("/seen", { headers: { [KEY_HEADER]: KEY, "x-sless-hops": "1", "x-sless-probe": "1" } }),
      ]);
      for (const { status, headers, json } of refused) {
        expect([status, headers["www-authenticate"], json]).toEqual([401, "Bearer", { error: "unauthorized" }]);
      }
      const asked = await app.ask();
      expect([asked.status, asked.json]).toEqual([401, { error: "unauthorized", revision: app.revision, ready: true }]);
      const kubelet = await app.send("/seen", { headers: { "user-agent": "kube-probe/1.34" } });
      expect([kubelet.status, kubelet.text.includes("seen")]).toEqual([200, false]);
      if (!hasSockets) return;
      const pod = await app.podOrigin();
      await expect(echoOver(pod)).rejects.toThrow(/401|403/);
      expect(await echoOver(pod, { headers: { authorization: "Bearer the-token" } })).toBe("привет");
    });
  });
}
