import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type RequestRecord, startLocalCloud } from "../../../src/local";
import { idleStack } from "../idle";
import { type Figure, median, openStack, range, type Row, seconds, seededCloud } from "../setup";

/** Each function has a folder of its own, so that none is hashed for another. */
function functions(count: number) {
  const files = range(count).flatMap((i) => [
    [`f${i}/handler.js`, `exports.handle = () => require("./answer");`],
    [`f${i}/answer.js`, `module.exports = ${i};\n${"// Ten kilobytes of code.\n".repeat(400)}`],
  ]);
  return {
    program: `for (let i = 0; i < ${count}; i++) new sless.Function("f" + i, { sourceDir: "f" + i });`,
    files: Object.fromEntries(files),
  };
}

/** `preview` of 100 unchanged functions. */
export const preview: Row = async ({ seed }) => {
  await using cloud = await startLocalCloud({ seed });
  using stack = await openStack({ ...functions(100), env: cloud.env });
  using idle = await idleStack({ resources: 100 });
  await stack.up();
  await idle.up();

  const before = cloud.requests.length;
  const [ours, engine]: number[][] = [[], []];
  // In turns, so that a busy moment of the machine falls on both.
  while (ours.length < 5) {
    ours.push(await seconds(() => stack.preview("--expect-no-changes")));
    engine.push(await seconds(() => idle.preview("--expect-no-changes")));
  }
  return [
    { what: "requests", value: cloud.requests.length - before, unit: "", goal: { atMost: 0 } },
    { what: "preview / engine", value: median(ours) / median(engine), unit: "x", goal: { atMost: 1.25 } },
    { what: "preview", value: median(ours), unit: "s" },
    { what: "engine", value: median(engine), unit: "s" },
  ];
};

/** `up` of 200 functions against 20. */
export const scale: Row = async ({ seed }) => {
  const [few, many] = [await deploy(20, seed), await deploy(200, seed)];
  const details = (count: number, { time, polls }: typeof few): Figure[] => [
    { what: `time, ${count}`, value: time, unit: "s" },
    { what: `polls per function, ${count}`, value: polls, unit: "" },
  ];
  return [
    { what: "time, 200 / 20", value: many.time / few.time, unit: "x", goal: { atMost: 10 } },
    { what: "provider's memory, 200 / 20", value: many.memory / few.memory, unit: "x", goal: { atMost: 10 } },
    { what: "provider's memory, 200", value: many.memory, unit: "MB", goal: { under: 300 } },
    { what: "other requests per function, 200", value: many.others, unit: "", goal: { atMost: few.others } },
    ...details(20, few),
    ...details(200, many),
  ];
};

async function deploy(count: number, seed: number) {
  await using cloud = await seededCloud(seed);
  using stack = await openStack({ ...functions(count), env: cloud.env });
  stack.env.BENCH_PEAK_MEMORY = join(stack.scratch, "peak");
  stack.env.NODE_OPTIONS = `--require ${JSON.stringify(join(__dirname, "../peak-memory.cjs"))}`;
  const time = await seconds(stack.up);
  const polls = countPolls(cloud.requests);
  return {
    time,
    memory: Number(readFileSync(stack.env.BENCH_PEAK_MEMORY, "utf8")) / 1e6,
    polls: polls / count,
    others: (cloud.requests.length - polls) / count,
  };
}

/** The reads of a function after its upload. Their number follows the seeded time of its build. */
function countPolls(requests: RequestRecord[]): number {
  const uploaded = new Set<string>();
  return requests.filter(({ method, path }) => {
    if (path.endsWith("/upload")) uploaded.add(path.slice(0, -"/upload".length));
    return method === "GET" && uploaded.has(path);
  }).length;
}
