// What all rows share: the platform's times, the engine's flags, and the shape of a result.
import { type LocalCloud, startLocalCloud } from "../../src/local";
import { createProject, type Project } from "../support/project";

export const PARALLEL = 32;

export const TIMING = {
  operationMs: [2000, 5000],
  lockTailMs: [200, 1000],
  vaultLagMs: [100, 500],
  reconcileMs: [100, 300],
  buildMs: [2000, 5000],
  podStartMs: [1000, 3000],
  jobMs: [1000, 3000],
} as const;

export interface Figure {
  what: string;
  value: number;
  unit: "x" | "s" | "MB" | "bytes" | "";
  /** A figure without one only explains the others. */
  goal?: { atMost: number } | { under: number };
}

export interface Bench {
  seed: number;
  /** Call this when the row only waits from here on, so that the next row can start. */
  idle(): void;
}

export type Row = (bench: Bench) => Promise<Figure[]>;

export function seededCloud(seed: number): Promise<LocalCloud> {
  return startLocalCloud({ seed, timing: TIMING });
}

export async function openStack(options: Parameters<typeof createProject>[0]) {
  const project = await createProject(options);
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

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}
