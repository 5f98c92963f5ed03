// Deploys a function with its trigger, and watches what its callers get meanwhile.
import { setTimeout as sleep } from "node:timers/promises";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { World } from "../../support/direct";

export const FN = "sless.Function api";
const ROUTE = "sless.Trigger api";
/** Long enough for calls to meet each kind of pod. */
export const slowWorld = async (podOverlapMs = 200) =>
  new World(await startLocalCloud({ timing: { buildMs: 300, podStartMs: 100, podOverlapMs } }));

export async function deploy({ stack }: World, args: object) {
  stack.config["sless:podGraceSec"] ??= "0";
  const { name, revision, token, ...fn } = await stack.up(FN, args);
  await stack.up(ROUTE, { function: name, type: "http", revision, token, adopt: fn.adopt, name });
  return { name, token, ...fn };
}

export const call = (world: World, name: string, token?: string) =>
  fetch(`${world.cloud.env.SLESS_ENDPOINT}/fn/${world.sless.namespace}/${name}`, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
  }).then(async (reply) => `${reply.status} ${JSON.stringify(await reply.json())}`);

/** Every answer that a caller with no token gets during `work`, and right after it. */
export async function answersDuring(world: World, name: string, work: () => Promise<unknown>) {
  const answers = new Set<string>();
  let isOver = false;
  const calling = async () => {
    while (!isOver) {
      answers.add(await call(world, name));
      await sleep(10);
    }
  };
  await Promise.all([calling(), work().finally(() => (isOver = true))]);
  return [...answers.add(await call(world, name))];
}
