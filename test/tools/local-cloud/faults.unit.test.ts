import { expect, onTestFinished, test } from "vitest";
import { CloudContext } from "../../../src/tools/local-cloud/core/context";
import { findFault, knownFaults } from "../../../src/tools/local-cloud/known-faults";
import { listen } from "../../../src/tools/local-cloud/core/server";
import { mayNotHappen } from "../../support/fault-harness";

function context(options) {
  const ctx = new CloudContext(options, findFault);
  onTestFinished(() => ctx.stop());
  return ctx;
}

/** A server that counts its effects, behind one intercept. */
async function behind(rule) {
  const ctx = context({ faults: [{ id: "mine", intercept: [{ api: "sless", ...rule }] }] });
  const served = { ctx, effects: 0, requests: [] };
  const app = { fetch: () => Response.json(++served.effects) };
  const server = await listen(ctx, "sless", { app, stop: async () => {} }, served.requests);
  onTestFinished(server.close);
  served.send = (path = "/", init) => fetch(server.origin + path, init);
  served.statuses = async (count) => {
    for (let i = 0; i < count; i++) await served.send().catch(() => {});
    return served.requests.map(({ status }) => status);
  };
  return served;
}

test("an intercept skips, then fires as often as it says, in the server's place", async () => {
  const served = await behind({ skip: 1, times: 2, reply: { status: 503 } });
  expect(await served.statuses(4)).toEqual([200, 503, 503, 200]);
  expect(served.effects).toBe(2);
  expect(served.ctx.faults.fired).toEqual(["mine"]);
});

test.each([
  [false, 1],
  [true, 2],
])("a drop with afterEffect %s leaves %i effects of two requests", async (afterEffect, effects) => {
  const served = await behind({ drop: true, afterEffect });
  expect(await served.statuses(2)).toEqual([0, 200]);
  expect(served.effects).toBe(effects);
});

test("an intercept matches by method, path and predicate", async () => {
  const when = ({ body }) => body.includes("x");
  const served = await behind({ method: "put", path: /^\/a$/, when, reply: { status: 418, body: { a: 1 } } });
  const send = (method, path, body) => served.send(path, { method, body, headers: { "content-type": "text/json" } });
  for (const miss of [send("POST", "/a", "x"), send("PUT", "/b", "x"), send("PUT", "/a", "y")]) {
    expect((await miss).status).toBe(200);
  }
  const hit = await send("PUT", "/a?q=1", "x");
  expect([await hit.json(), hit.headers.get("x-sless-local")]).toEqual([{ a: 1 }, served.ctx.id]);
  expect(served.requests.at(-1)).toEqual({
    time: expect.any(Number),
    api: "sless",
    method: "PUT",
    path: "/a",
    status: 418,
  });
});

test("a probability picks the same requests for the same seed", async () => {
  const run = async () => (await behind({ probability: 0.5, reply: { status: 503 } })).statuses(10);
  const statuses = await run();
  expect(new Set(statuses)).toEqual(new Set([200, 503]));
  expect(await run()).toEqual(statuses);
});

test("a drawn duration depends on the seed and its label, not on other draws", () => {
  const drawn = (seed, labels) => {
    const ctx = context({ seed, timing: { buildMs: [1000, 9000] } });
    return labels.map((label) => ctx.duration("buildMs", label));
  };
  const [a, b] = drawn(1, ["a", "b"]);
  expect(drawn(1, ["b", "a"])).toEqual([b, a]);
  expect(new Set([a, b, ...drawn(2, ["a"])]).size).toBe(3);
  expect([a, b].every((ms) => ms >= 1000 && ms <= 9000)).toBe(true);
});

test("lags and dialects beat the options, until they are cleared", () => {
  const ctx = context({ timing: { finalizerMs: 0 }, faults: [" a21 "] });
  const read = () => [ctx.duration("finalizerMs", "f"), ctx.dialect("sless", "showsTerminating")];
  expect(read()).toEqual([1000, false]);
  ctx.faults.observe({ subject: "f", at: ["finalizerMs"] });
  ctx.faults.clear();
  expect(read()).toEqual([0, true]);
});

test("a lag has happened only once a request has met the time that it added", () => {
  const faults = [{ id: "slow", lag: { buildMs: 7_200_000, jobMs: 7_200_000 } }];
  const ctx = context({ timing: { buildMs: 0, jobMs: 3_600_000 }, faults });
  mayNotHappen("slow", "lag.jobMs");
  for (const key of ["buildMs", "jobMs"] as const) ctx.duration(key, "f");
  ctx.faults.observe({ subject: "other", at: ["buildMs"] });
  ctx.faults.observe({ subject: "f", at: ["podStartMs", "jobMs"] });
  expect(ctx.faults.fired).toEqual([]);
  ctx.faults.observe({ subject: "f", at: ["buildMs"] });
  expect(ctx.faults.fired).toEqual(["slow"]);
});

test("a dialect has happened only once it has changed a result", () => {
  const ctx = context({ faults: ["A14"] });
  const tooLong = (length) => ctx.dialect("sless", "maxNameLength", (limit) => length > limit);
  expect([ctx.peekDialect("sless", "maxNameLength"), tooLong(10), tooLong(100)]).toEqual([32, false, true]);
  expect(ctx.faults.fired).toEqual([]);
  expect([tooLong(40), ctx.faults.fired]).toEqual([true, ["A14"]]);
});

test.fails("the harness fails a test in which one rule of a fault never fired", async () => {
  const { faults } = context({ faults: ["M6"] });
  faults.outcome("nubes", "create_user");
});

test("a mistyped fault or timing is refused, with the known ones", () => {
  expect(() => context({ faults: ["registry-505"] })).toThrow(/Unknown fault "registry-505".*registry-504/);
  expect(() => context({ timing: { buildMS: 1 } })).toThrow(/Unknown timing "buildMS".*buildMs/);
  expect(() => context({ timing: { buildMs: [2, 1] } })).toThrow(/\[min, max\]/);
});

test("no two faults share a name", () => {
  const names = knownFaults.flatMap(({ id, aliases }) => [id, ...aliases]).map((name) => name.toLowerCase());
  expect(names).toEqual([...new Set(names)]);
});
