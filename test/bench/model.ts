// The limit, and the model of Terraform. Both come from the seed and from the work that a row lists, never from what a client did.
import type { Activity, LocalCloud } from "../../src/tools/local-cloud";
import { type Random, seededRandom } from "../../src/tools/local-cloud/base/random";
import { draw } from "../../src/tools/local-cloud/dialects/timing";
import { type Figure, type Profile, SHORT, sum } from "./setup";

/** Seconds. */
export interface Operation {
  time: number;
  tail: number;
}

/** Terraform's Nubes provider polls every 5 s, first after 5 s (`internal/core/operation_wait.go`). */
export const TERRAFORM_POLL = 5;

/** When that poll sees the end of something that takes this long. */
export function polled(time: number): number {
  return Math.ceil(time / TERRAFORM_POLL) * TERRAFORM_POLL;
}

/** One instance's operations back to back, in the best order: the longest tail comes last, where nobody waits for it. */
export function backToBack(operations: Operation[], mayComeLast: Operation[]): number {
  return sum(operations.map(({ time, tail }) => time + tail)) - Math.max(...mayComeLast.map(({ tail }) => tail));
}

/** The seeded time of each piece of work, in seconds, drawn with the labels that the local cloud uses. */
export class Required {
  private readonly listed = new Set<Activity>();
  /** A label's second use draws a new time, as its second build does. */
  private readonly random: Random;

  constructor(
    private readonly cloud: LocalCloud,
    seed: number,
    private readonly profile = SHORT,
  ) {
    this.random = seededRandom(seed);
  }

  operation(instance: string, name: string, target = instance): Operation {
    const label = `${instance} ${name} ${target}`;
    const uid = this.cloud.control.nubes.held().find((held) => held.name === instance)?.uid;
    const more = name === "create" ? this.profile.createMs / 1000 : 0;
    const about = { subject: uid, name, target };
    return {
      time: this.confirm({ kind: "operation", ...about }, this.draw("operationMs", label) + more),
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

  private sless(kind: Activity["kind"], name: string, keys: (keyof Profile["timing"])[]): number {
    const subject = `${this.cloud.env.SLESS_NAMESPACE}/${name}`;
    return this.confirm({ kind, subject }, sum(keys.map((key) => this.draw(key, subject))));
  }

  private draw(key: keyof Profile["timing"], label: string): number {
    return draw(this.profile.timing[key], () => this.random(`${key} ${label}`)) / 1000;
  }

  /** The timeline only checks the model: with a wrong label, the limit would hold times that nothing took. */
  private confirm(wanted: Record<string, unknown>, time: number): number {
    const activity = this.cloud.control.timeline.find(
      (one) =>
        !this.listed.has(one) && Object.entries(wanted).every(([key, value]) => one[key as keyof Activity] === value),
    );
    if (!activity || (activity.end - activity.start) / 1000 < time - 0.01) {
      throw new Error(`The model expects ${time} s of ${JSON.stringify(wanted)}, but saw ${JSON.stringify(activity)}.`);
    }
    this.listed.add(activity);
    return time;
  }
}

export interface Times {
  measured: number;
  /** The platform's critical path. */
  platform: number;
  engine: number;
}

export function againstLimit(work: string, { measured, platform, engine }: Times, goal: number): Figure[] {
  return [
    { what: `${work} / limit`, value: measured / (platform + engine), unit: "x", goal: { atMost: goal } },
    { what: work, value: measured, unit: "s" },
    { what: `${work}: limit`, value: platform + engine, unit: "s" },
    { what: `${work}: the engine's part of it`, value: engine, unit: "s" },
  ];
}
