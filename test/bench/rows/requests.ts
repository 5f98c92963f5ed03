import { type RequestRecord, startLocalCloud } from "../../../src/local";
import { until } from "../../support/until";
import { PRACTICE } from "../model";
import { openStack, type Row } from "../setup";

const LONG_OPERATION_MS = 180_000;

const isPoll = ({ method, path }: RequestRecord) =>
  method === "GET" && /\/instanceOperations\/[\da-f-]{36}$/i.test(path);

const withUsers = (...names: string[]) => `
  const { id: instanceId } = new nubes.Postgres("main");
  for (const name of ${JSON.stringify(names)}) new nubes.PostgresUser(name, { instanceId });`;

/** Requests to Nubes for one more user: a preview and an `up`, each of which starts with no catalogue. */
export const user: Row = async ({ seed }) => {
  await using cloud = await startLocalCloud({ seed });
  using stack = await openStack({ program: withUsers("first"), env: cloud.env });
  await stack.up();
  stack.setProgram(withUsers("first", "second"));
  const before = cloud.requests.length;
  await stack.preview();
  await stack.up();
  const others = cloud.requests.slice(before).filter((request) => !isPoll(request));
  return [{ what: "requests, polls aside", value: others.length, unit: "", goal: { atMost: 10 } }];
};

/** Polls of an operation that really takes 3 minutes. */
export const polls: Row = async ({ seed, idle }) => {
  await using cloud = await startLocalCloud({ seed, timing: { operationMs: LONG_OPERATION_MS } });
  const { uid } = await cloud.control.nubes.seed({ name: "slow" });
  using stack = await openStack({ program: `new nubes.PostgresUser("u", { instanceId: "${uid}" });`, env: cloud.env });
  await Promise.all([stack.up(), until(() => cloud.requests.some(isPoll)).then(idle)]);

  const seen = cloud.requests.filter(isPoll);
  const { end } = cloud.control.timeline.find(({ kind }) => kind === "operation")!;
  return [
    { what: "polls", value: seen.length, unit: "", goal: { atMost: LONG_OPERATION_MS / 1000 / PRACTICE.poll } },
    { what: "from its end to the poll that saw it", value: (seen.at(-1)!.time - end) / 1000, unit: "s" },
  ];
};
