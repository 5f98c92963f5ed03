// What all rows share: the platform's times, the engine's flags, and the shape of a result.
import { type LocalCloud, startLocalCloud } from "../../src/tools/local-cloud";
import { createProject, type Project } from "../support/project";

export const PARALLEL = 32;

/** The ranges, in ms, from which a seed draws the platform's times. */
export interface Profile {
  timing: Record<keyof typeof SHORT_TIMING, readonly [number, number]>;
  /** What an instance's create takes beyond any other operation. */
  createMs: number;
}

const SHORT_TIMING = {
  operationMs: [2000, 5000],
  lockTailMs: [200, 1000],
  vaultLagMs: [100, 500],
  reconcileMs: [100, 300],
  buildMs: [2000, 5000],
  podStartMs: [1000, 3000],
  jobMs: [1000, 3000],
} as const;

export const SHORT: Profile = { timing: SHORT_TIMING, createMs: 0 };

export const REALISTIC: Profile = {
  timing: {
    ...SHORT_TIMING,
    operationMs: [20_000, 40_000],
    buildMs: [50_000, 70_000],
    podStartMs: [5000, 30_000],
    jobMs: [5000, 15_000],
  },
  createMs: 30_000,
};

export interface Figure {
  what: string;
  value: number;
  unit: "x" | "s" | "MB" | "bytes" | "";
  /** A figure without one only explains the others. */
  goal?: { atMost: number } | { atLeast: number } | { under: number };
}

export type Row = (bench: { seed: number }) => Promise<Figure[]>;

/** Its account has its storage for backups, as every account has after its very first `up`. */
export async function seededCloud(seed: number, { timing, createMs } = SHORT): Promise<LocalCloud> {
  const outcome = { api: "nubes", operation: "create", verdict: "succeeded", effect: true, delayMs: createMs } as const;
  const cloud = await startLocalCloud({ seed, timing, faults: [{ id: "longer create", outcome: [outcome] }] });
  await cloud.control.nubes.seed({
    name: "pulumi-sless-backups",
    serviceId: 12,
    modified: { maxBucketsPerUser: "1000" },
  });
  return cloud;
}

export async function openStack(options: Parameters<typeof createProject>[0]) {
  // As users have it, Pulumi checks a TypeScript program at each command.
  const project = await createProject({ ...options, env: { PULUMI_NODEJS_TRANSPILE_ONLY: "false", ...options.env } });
  const parallel = `--parallel=${PARALLEL}`;
  return {
    ...project,
    up: () => project.up(parallel),
    destroy: () => project.destroy(parallel),
    preview: (...args: string[]) => project.run("preview", parallel, ...args),
    resources: async (): Promise<any[]> => (await project.state()).deployment.resources,
    [Symbol.dispose]: project.remove,
  } satisfies Project & Record<string, unknown>;
}

export type Stack = Awaited<ReturnType<typeof openStack>>;

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}
