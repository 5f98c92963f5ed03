// Following a function's output, on the local cloud's pods.
import { expect } from "vitest";
import { Deadline } from "../../../src/base/http/deadline";
import { Problem } from "../../../src/base/problem";
import { SlessApi } from "../../../src/clients/sless/api";
import { PodOutput } from "../../../src/clients/sless/pod-output";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { test, World } from "../../support/direct";
import { until } from "../../support/until";
import { deploy, FN } from "../../providers/sless/support";

/** An old pod takes every other call for as long as the test runs. */
const withOverlap = async () => new World(await startLocalCloud({ timing: { podOverlapMs: 600_000 } }));
const printing = (version: string) => ({
  "handler.js": `console.log("${version} starts");
exports.handle = ({ query: { n, times = 1 } }) => {
  for (let i = 0; i < times; i++) console.log("${version} got", n);
  return "${version} got " + n;
};`,
});

function readerOf({ cloud: { env }, stack }: World, key = stack.state.get(FN)!.outs.wrapperKey) {
  const settings = { endpoint: env.SLESS_ENDPOINT, namespace: env.SLESS_NAMESPACE, token: env.SLESS_TOKEN };
  const output = new PodOutput("api", key);
  return () => output.read(new SlessApi(settings, new Deadline(60_000))) as Promise<any>;
}

test.concurrent("each line comes once, while an old pod and a new one answer in turn", async () => {
  await using world = await withOverlap();
  await deploy(world, { name: "api", sourceDir: world.code(printing("v1")) });
  const read = readerOf(world);
  const [seen, printed] = [[] as string[], ["v1 starts", "v2 starts"]];
  const callAndRead = async (calls: number) => {
    for (let i = 0; i < calls; i++) printed.push((await world.sless.call(`api?n=${printed.length}`)).json);
    seen.push(...(await read()).lines);
  };
  await callAndRead(5);
  await deploy(world, { name: "api", sourceDir: world.code(printing("v2")) });
  for (const calls of [2, 0, 4, 2, 0, 0, 0, 0, 0]) await callAndRead(calls);

  expect(
    printed
      .slice(-2)
      .map((line) => line.slice(0, 2))
      .sort(),
  ).toEqual(["v1", "v2"]);
  expect(seen.toSorted()).toEqual(printed.toSorted());
});

test.concurrent("lines that the pod had no room for are counted, and another key gets nothing", async ({ world }) => {
  await deploy(world, { name: "api", sourceDir: world.code(printing("v1")) });
  const read = readerOf(world);
  expect(await read()).toEqual({ lines: ["v1 starts"], dropped: 0, isOfAnotherPod: false });
  await world.sless.call("api?n=1&times=10000");
  const { lines, dropped } = await read();
  expect([dropped > 0, dropped + lines.length]).toEqual([true, 10000]);
  expect((await readerOf(world, "0".repeat(64))()).message).toBe("its pod does not take this stack's key.");
});

test.concurrent("the key is not sent while a pod without the wrapper answers", async () => {
  let keysSent = 0;
  const when = ({ headers }) => headers.has("x-sless-key") && ++keysSent > 0;
  await using world = await withOverlap();
  await deploy(world, { name: "api", sourceDir: world.code(printing("v1")) });
  world.cloud.control.inject({ id: "watch", intercept: [{ api: "sless", when, times: Infinity, delayMs: 1 }] });
  const read = readerOf(world);
  await read();
  expect(keysSent).toBe(1);

  await world.sless.build("functions/api", { "sless_entry.js": 'exports.handle = () => "bare";' });
  await until(async () => (await world.sless.call("api")).json === "bare");
  for (let i = 0; i < 3; i++)
    expect(await read()).toEqual(
      new Problem("a pod answers whose build keeps no output.", { next: expect.any(String) }),
    );
  expect(keysSent).toBe(1);
});
