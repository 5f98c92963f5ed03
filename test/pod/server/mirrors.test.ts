// A random call through the platform and the wrapper, against the same call to the app on an ordinary server.
import { execa } from "execa";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { quietPort } from "../../../src/tools/local-cloud/base/listen";
import { folder } from "../../artifact/folders";
import { until } from "../../support/until";
import { deploy } from "./deploy";
import { MIRRORS } from "./mirrors";

const joined = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((p) => p.join(""));
const text = joined("a", "Я", "😀", " ", "%", "%41", "+", "&", "=", "?", "#", "/", ";", "\n", "__proto__", "1");
const fieldValue = joined("a", "B", ", x", "; y", '"', "=", "%20", "\\").map((value) => `v${value}`);
const fields = (...names: string[]) => fc.array(fc.tuple(fc.constantFrom(...names), fieldValue), { maxLength: 4 });
const bytes = fc.oneof(
  fc.uint8Array().map((array) => Buffer.from(array)),
  joined("\uFEFF", "\uFFFD", "я", "\r\n", "\0", '{"a": 1}', "null", "QQ==").map((value) => Buffer.from(value)),
);

const call = fc.record({
  method: fc.constantFrom("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"),
  segments: fc.array(text, { maxLength: 3 }),
  query: fc.array(fc.tuple(text, text), { maxLength: 4 }),
  headers: fields("X-My-One", "x-my-two"),
  body: bytes,
  reply: fc.record({
    status: fc.constantFrom(200, 201, 204, 302, 304, 400, 404, 500, 502),
    headers: fields("set-cookie", "x-my-one", "X-My-Two", "location"),
    body: bytes,
  }),
});

async function outcome(send: (path: string, init: RequestInit) => Promise<Response>, given) {
  const { method, segments, query, headers, body, reply } = given;
  // A reply has one address at most, and these two statuses have no body.
  const replied = reply.headers.filter(([name], index) => name !== "location" || index === 0);
  const order = {
    ...reply,
    headers: replied,
    body: [204, 304].includes(reply.status) ? "" : reply.body.toString("hex"),
  };
  const response = await send(`/p/${segments.map(encodeURIComponent).join("/")}?${new URLSearchParams(query)}`, {
    method,
    headers: [...headers, ["x-reply", Buffer.from(JSON.stringify(order)).toString("hex")]],
    body: ["GET", "HEAD"].includes(method) ? undefined : body,
    redirect: "manual",
  });
  const received = Buffer.from(await response.arrayBuffer());
  expect(response.headers.has("x-seen"), received.toString()).toBe(true);
  const seen = JSON.parse(Buffer.from(response.headers.get("x-seen")!, "hex").toString());
  // An event holds the query and the headers by name, so only the values of one name keep their order.
  for (const pairs of [seen[2], seen[3]]) pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
  const kept = [...response.headers].filter(([name]) => /^(x-my-|set-cookie|location)/.test(name));
  return { seen, status: response.status, headers: kept, body: received.toString("hex") };
}

test.for(Object.keys(MIRRORS))("%s sees the same request, and its caller the same reply", async (standard) => {
  const { files, needs, serve } = MIRRORS[standard];
  const [cwd, port] = [folder(files), await quietPort()];
  if (needs) await execa("python3", ["-m", "pip", "install", "--target", cwd, needs]);
  const server = execa(serve[0], serve.slice(1), { cwd, env: { PORT: String(port) }, reject: false });
  onTestFinished(() => void server.kill("SIGKILL"));
  const straight = (path: string, init?: RequestInit) => fetch(`http://127.0.0.1:${port}${path}`, init);
  const plainest = {
    method: "GET",
    segments: [],
    query: [],
    headers: [],
    reply: { status: 200, headers: [], body: "" },
  };
  await until(() => outcome(straight, plainest).catch(() => false));
  const wrapped = await deploy(files);
  const atPod = async (path: string, init: RequestInit) => fetch((await wrapped.podOrigin()) + path, init);

  const property = fc.asyncProperty(call, async (given) => {
    const expected = await outcome(straight, given);
    expect(await outcome(atPod, given)).toEqual(expected);
    // Under the function's path, cookies and redirects are meant to differ: table.ts has those.
    if (given.reply.headers.some(([name]) => name === "set-cookie" || name === "location")) return;
    expect(await outcome(wrapped.call, given)).toEqual(expected);
  });
  await fc.assert(property, { seed: 19, numRuns: 200 });
});
