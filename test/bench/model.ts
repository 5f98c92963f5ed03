// The limit and the baseline. Both come from the seed and from the work that a row lists, never from what a client did.
import type { Activity, LocalCloud } from "../../src/local";
import { seededRandom } from "../../src/local/random";
import { draw } from "../../src/local/timing";
import { type Figure, sum, TIMING } from "./setup";

/** Seconds. */
export interface Operation {
  time: number;
  tail: number;
}

/** What Terraform users do today, in seconds. They also chain all their resources, so nothing overlaps. */
export const PRACTICE = { poll: 5, beforeDatabase: 30, afterReady: 15 };

/** When a fixed poll sees the end of something that takes this long. */
export function polled(time: number): number {
  return Math.ceil(time / PRACTICE.poll) * PRACTICE.poll;
}

/** One instance's operations back to back, in the best order: the longest tail comes last, where nobody waits for it. */
export function backToBack(operations: Operation[], mayComeLast = operations): { end: number; unlocked: number } {
  const unlocked = sum(operations.map(({ time, tail }) => time + tail));
  return { end: unlocked - Math.max(...mayComeLast.map(({ tail }) => tail)), unlocked };
}

/** The engine deletes in waves, and each waits for all of the one before. `waves[w][i]` is the work on instance `i`. */
export function inWaves(waves: Operation[][][]): number {
  const unlockedAt: number[] = [];
  let barrier = 0;
  for (const wave of waves) {
    const ends = wave.map((operations, instance) => {
      const start = Math.max(barrier, unlockedAt[instance] ?? 0);
      const { end, unlocked } = backToBack(operations);
      unlockedAt[instance] = start + unlocked;
      return start + end;
    });
    barrier = Math.max(...ends);
  }
  return barrier;
}

/** The seeded time of each piece of work, in seconds, drawn with the labels that the local cloud uses. */
export class Required {
  private readonly listed = new Set<Activity>();

  constructor(
    private readonly cloud: LocalCloud,
    private readonly seed: number,
  ) {}

  operation(instance: string, name: string, target = instance): Operation {
    const label = `${instance} ${name} ${target}`;
    const uid = this.cloud.control.nubes.held().find((held) => held.name === instance)?.uid;
    const about = { subject: uid, name, target };
    return {
      time: this.confirm({ kind: "operation", ...about }, this.draw("operationMs", label)),
      tail: this.confirm({ kind: "lock-tail", ...about }, this.draw("lockTailMs", label)),
    };
  }

  build(name: string): number {
    return this.sless("build", name, ["reconcileMs", "buildMs"]);
  }

  job(name: string): number {
    return this.sless("job", name, ["reconcileMs", "jobMs"]);
  }

  podStart(name: string): number {
    return this.sless("pod-start", name, ["podStartMs"]);
  }

  /** Operations, builds and jobs that the platform ran and the row did not list. */
  needless(): Figure {
    const others = this.cloud.control.timeline.filter(
      (activity) => ["operation", "build", "job"].includes(activity.kind) && !this.listed.has(activity),
    );
    return { what: "needless operations", value: others.length, unit: "", goal: { atMost: 0 } };
  }

  private sless(kind: Activity["kind"], name: string, keys: (keyof typeof TIMING)[]): number {
    const subject = `${this.cloud.env.SLESS_NAMESPACE}/${name}`;
    return this.confirm({ kind, subject }, sum(keys.map((key) => this.draw(key, subject))));
  }

  private draw(key: keyof typeof TIMING, label: string): number {
    return draw(TIMING[key], () => seededRandom(this.seed)(`${key} ${label}`)) / 1000;
  }

  /** The timeline only checks the model: with a wrong label, the limit would hold times that nothing took. */
  private confirm(wanted: Record<string, unknown>, time: number): number {
    const activity = this.cloud.control.timeline.find((one) =>
      Object.entries(wanted).every(([key, value]) => one[key as keyof Activity] === value),
    );
    if (!activity || (activity.end - activity.start) / 1000 < time - 0.01) {
      throw new Error(`The model expects ${time} s of ${JSON.stringify(wanted)}, but saw ${JSON.stringify(activity)}.`);
    }
    this.listed.add(activity);
    return time;
  }
}

interface Times {
  measured: number;
  /** The platform's critical path. */
  platform: number;
  engine: number;
  /** The baseline, without the engine. */
  practice: number;
}

export function againstReferences(
  work: string,
  { measured, platform, engine, practice }: Times,
  goal: number,
): Figure[] {
  const [limit, baseline] = [platform + engine, practice + engine];
  return [
    { what: `${work} / limit`, value: measured / limit, unit: "x", goal: { atMost: goal } },
    { what: `${work} / baseline`, value: measured / baseline, unit: "x" },
    { what: work, value: measured, unit: "s" },
    { what: `${work}: limit`, value: limit, unit: "s" },
    { what: `${work}: the engine's part of it`, value: engine, unit: "s" },
    { what: `${work}: baseline`, value: baseline, unit: "s" },
  ];
}
