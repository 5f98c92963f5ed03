// What `up` says and leaves when the new pods do not get ready.
import { describe, expect } from "vitest";
import { timeToStart } from "../../../src/clients/sless/new-pods";
import { startWorld, test, type World } from "../../support/direct";
import { deploy, FN, SERVICE } from "./support";

/** The pods are overdue after 6 s, and an app has 15 s to start. */
const soon = { timeouts: { create: "30s", update: "30s" } };
const probe = { path: "/health", expectStatus: 200 };

/** It prints when it loads, and when it is called as a job would call it. */
const answering = (status: number) => ({
  "handler.js": `console.log("loading with", process.env.API_KEY, "\\x1b[2J<{%fg 1%}>");
exports.handle = (event) => {
  if (!event.path) console.log("the handler has run");
  return { statusCode: event.path === "/health" ? ${status} : 200, body: "health is ${status}" };
};`,
});
const env = { API_KEY: "sk-live-123456" };

const leftovers = async ({ sless }: World) =>
  [...(await sless.list("jobs")), ...(await sless.list("functions"))].filter(({ name }) => /^pulumi-sless-/.test(name));
const jobsMade = ({ cloud }: World) =>
  cloud.requests.filter(({ method, path }) => method === "POST" && path.endsWith("/jobs")).length;
const neverStarts = { api: "sless", operation: "pod-start", verdict: "stuck", effect: false, times: Infinity } as const;

test("an app has a fifth of the step's limit to start, or a minute where that fits", () => {
  expect([20, 120, 300, 1200].map((seconds) => timeToStart(seconds * 1000) / 1000)).toEqual([10, 60, 60, 240]);
});

describe.concurrent("behind a readiness probe", () => {
  test("a private release that fails its probe is explained by a job, and the old code can come back", async ({
    world,
  }) => {
    const { stack, sless, code } = world;
    const good = { sourceDir: code(answering(200)), env, probe, isPrivate: true };
    const name = await deploy(world, good);
    expect(jobsMade(world)).toBe(0);
    const headers = { authorization: `Bearer ${stack.state.get(FN)!.outs.token}` };

    let isOver = false;
    const failing = deploy(world, { ...good, sourceDir: code(answering(500)) }, soon).finally(() => (isOver = true));
    const failed = expect(failing).rejects.toThrow("does not pass its probe within 15s. The old release still serves.");
    const statuses = new Set();
    while (!isOver) statuses.add((await new Promise((go) => setTimeout(go, 200)).then(() => sless.call(name))).status);
    await failed;
    expect([...statuses]).toEqual([401]);
    expect(stack.printed).toContain("the probe GET /health answers 500, not 200");
    expect(stack.printed).toContain("loading with [secret] \\u001b[2J<{\\u0025fg");
    expect(stack.printed).not.toContain("the handler has run");
    expect((await sless.call(name, { headers })).text).toBe("health is 200");
    expect(await leftovers(world)).toEqual([]);

    await deploy(world, good);
    expect((await sless.call(name, { headers })).text).toBe("health is 200");
  });

  test.for([
    {
      "package.json": "{}",
      "server.js": 'console.log("on my own port"); setInterval(() => {}, 1000);',
      Procfile: "web: node server.js",
    },
    {
      "requirements.txt": "",
      "server.py": 'import time\nprint("on my own port", flush=True)\ntime.sleep(999)',
      Procfile: "web: python server.py",
    },
  ])("$Procfile, which does not listen, fails with its output and the word PORT", async (files, { world }) => {
    const failing = deploy(world, { sourceDir: world.code(files as Record<string, string>) }, soon);
    await expect(failing).rejects.toThrow("does not listen on $PORT within 15s. Nothing answers at its URL.");
    expect(world.stack.printed).toContain("on my own port");
    expect(await leftovers(world)).toEqual([]);
    expect((await world.sless.call(await deploy(world, { sourceDir: world.code() }))).json).toBe("v1");
  });

  test("a service is checked in a copy that nobody can call, even where every function has a URL", async () => {
    await using world = await startWorld("A6");
    const { stack, sless, code } = world;
    const { name } = await stack.up(SERVICE, { sourceDir: code(answering(200)), env, probe });
    const bad = { sourceDir: code(answering(503)), env, probe, timeouts: { update: "50s" } };
    const failed = expect(stack.up(SERVICE, bad)).rejects.toThrow(/not pass its probe.*old release still serves/);
    await expect.poll(() => leftovers(world), { timeout: 60_000 }).toHaveLength(3);
    const [copy] = await sless.list("functions");
    expect([401, 502]).toContain((await sless.call(copy.name)).status);
    await failed;
    expect(stack.printed).toMatch(/loading with \[secret\][^]*answers 503, not 200/);
    expect([await leftovers(world), (await sless.call(name)).text]).toEqual([[], "health is 200"]);
  });

  test("pods that come late end the wait, and the check with it", async () => {
    await using world = await startWorld({
      id: "late",
      outcome: [
        { api: "sless", operation: "pod-start", verdict: "succeeded", effect: true, delayMs: 14_000 },
        { api: "sless", operation: "job", verdict: "stuck", effect: false },
      ],
    });
    await deploy(world, { sourceDir: world.code() });
    expect([jobsMade(world), await leftovers(world), world.stack.printed]).toEqual([2, [], ""]);
  });
});

describe.concurrent("while no new pod comes", () => {
  const brief = { timeouts: { create: "20s" } };

  test("an app that starts in a job is waited for until the deadline, which says so", async () => {
    await using world = await startWorld({ id: "no-room", outcome: [neverStarts] });
    const failing = deploy(world, { sourceDir: world.code() }, brief);
    await expect(failing).rejects.toThrow(/gave up waiting[^]*does start in a job.*liveness probe or at memoryMb/);
    expect([world.count("job"), await leftovers(world)]).toEqual([1, []]);
  });

  test("a job that is killed points to memoryMb", async () => {
    await using world = await startWorld({ id: "no-room", outcome: [neverStarts] });
    const sourceDir = world.code({ "handler.js": 'console.log("filling up"); process.kill(process.pid, "SIGKILL");' });
    await expect(deploy(world, { sourceDir }, brief)).rejects.toThrow(/it was killed[^]*raise memoryMb/);
    expect(world.stack.printed).toContain("filling up");
  });

  test("no job runs where its event would be dropped", async () => {
    await using world = await startWorld("A8", { id: "no-room", outcome: [neverStarts] });
    const failing = deploy(world, { sourceDir: world.code(answering(200)) }, brief);
    await expect(failing).rejects.toThrow(/No job could show why: .*event is missing/);
    expect([jobsMade(world), world.count("job"), await leftovers(world)]).toEqual([1, 0, []]);
  });
});

test.concurrent("with no readiness probe, up says that the bad release is live, and asks the pod why", async () => {
  await using world = await startWorld("no-readiness-probe");
  const { stack, sless, code } = world;
  const name = await deploy(world, { sourceDir: code(answering(200)), env, probe });
  const failing = deploy(world, { sourceDir: code(answering(500)), env, probe }, soon);
  await expect(failing).rejects.toThrow("does not pass its probe within 15s. This bad release is live");
  expect(stack.printed).toMatch(/loading with \[secret\][^]*answers 500, not 200/);
  expect([(await sless.call(name)).text, jobsMade(world)]).toEqual(["health is 500", 0]);

  const broken = deploy(world, { sourceDir: code({ "handler.js": "null.boom;" }) });
  await expect(broken).rejects.toThrow(/does not load.*Nothing answers at its URL/);
  await deploy(world, { sourceDir: code(answering(200)), env, probe });
  expect((await sless.call(name)).text).toBe("health is 200");
});
