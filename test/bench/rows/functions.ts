import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workloadShape } from "../../../providers/sless/function/resource";
import { type RequestRecord, startLocalCloud } from "../../../src/tools/local-cloud";
import { buildArtifact } from "../../../src/artifact";
import { idleStack } from "../idle";
import { type Figure, median, range, type Row, seconds, seededCloud, type Stack } from "../setup";
import { workspaceStack } from "../workspace";

const properties = ["name", "sourceDir", "__sless", ...Object.keys(workloadShape.outputs)];

/** `preview` of 100 unchanged TypeScript functions that share a package. */
export const preview: Row = async ({ seed }) => {
  await using cloud = await startLocalCloud({ seed });
  using stack = await workspaceStack(100, cloud.env);
  using idle = await idleStack({ resources: 100 });
  using wide = await idleStack({ resources: 100, properties });
  const stacks = [stack, idle, wide];
  for (const one of stacks) await one.up();

  const before = cloud.requests.length;
  const times: number[][] = [[], [], []];
  // In turns, so that a busy moment of the machine falls on all.
  while (times[0].length < 3) {
    for (const [i, one] of stacks.entries()) times[i].push(await seconds(() => one.preview("--expect-no-changes")));
  }
  const [ours, engine, withProperties] = times.map(median);
  const bundling = await seconds(async () => {
    const cache = new Map();
    for (const i of range(100)) await buildArtifact({ dir: join(stack.dir, `functions/f${i}`), cache });
  });
  return [
    { what: "requests", value: cloud.requests.length - before, unit: "", goal: { atMost: 0 } },
    { what: "preview / engine", value: ours / engine, unit: "x", goal: { atMost: 1.25 } },
    { what: "preview", value: ours, unit: "s" },
    { what: "engine", value: engine, unit: "s" },
    { what: "engine, with a function's properties", value: withProperties, unit: "s" },
    { what: "bundling and hashing alone", value: bundling, unit: "s" },
  ];
};

/** `up` of 1,000 such functions against 100. */
export const scale: Row = async ({ seed }) => {
  const [few, many] = [await deploy(100, seed), await deploy(1000, seed)];
  const details = (count: number, { time, polls }: typeof few): Figure[] => [
    { what: `time, ${count}`, value: time, unit: "s" },
    { what: `polls per function, ${count}`, value: polls, unit: "" },
  ];
  const memory = (role: "provider" | "program"): Figure[] => [
    { what: `${role}'s memory, 1000 / 100`, value: many[role] / few[role], unit: "x", goal: { atMost: 10 } },
    { what: `${role}'s memory, 1000`, value: many[role], unit: "MB", goal: { under: 500 } },
  ];
  return [
    { what: "time, 1000 / 100", value: many.time / few.time, unit: "x", goal: { atMost: 10 } },
    ...memory("provider"),
    ...memory("program"),
    { what: "other requests per function, 1000", value: many.others, unit: "", goal: { atMost: few.others } },
    ...details(100, few),
    ...details(1000, many),
  ];
};

/** The same numbers of resources that do nothing, with a function's properties. */
export const idleScale: Row = async () => {
  const figures: Figure[] = [];
  for (const resources of [100, 1000]) {
    using stack = await idleStack({ resources, properties });
    const { time, program } = await measuredUp(stack);
    figures.push({ what: `time, ${resources}`, value: time, unit: "s" });
    figures.push({ what: `program's memory, ${resources}`, value: program, unit: "MB" });
  }
  return figures;
};

async function deploy(count: number, seed: number) {
  await using cloud = await seededCloud(seed);
  using stack = await workspaceStack(count, cloud.env);
  const measured = await measuredUp(stack);
  const polls = countPolls(cloud.requests);
  return { ...measured, polls: polls / count, others: (cloud.requests.length - polls) / count };
}

async function measuredUp(stack: Stack) {
  stack.env.BENCH_PEAK_MEMORY = join(stack.scratch, "peak");
  stack.env.NODE_OPTIONS = `--require ${JSON.stringify(join(__dirname, "../peak-memory.cjs"))}`;
  const time = await seconds(stack.up);
  const peak = (role: string) => Number(readFileSync(`${stack.env.BENCH_PEAK_MEMORY}-${role}`, "utf8")) / 1e6;
  return { time, provider: peak("dynamic-provider"), program: peak("run") };
}

/** The reads of a function after its upload. Their number follows the seeded time of its build. */
function countPolls(requests: RequestRecord[]): number {
  const uploaded = new Set<string>();
  return requests.filter(({ method, path }) => {
    if (path.endsWith("/upload")) uploaded.add(path.slice(0, -"/upload".length));
    return method === "GET" && uploaded.has(path);
  }).length;
}
