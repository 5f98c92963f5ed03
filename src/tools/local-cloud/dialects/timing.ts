import { nubesTiming } from "./nubes";
import { slessTiming } from "./sless";

/** Milliseconds: a number is exact, and a `[min, max]` pair is drawn from the seed. */
export type Duration = number | readonly [min: number, max: number];

export const defaultTiming = { ...nubesTiming, ...slessTiming };

export type TimingKey = keyof typeof defaultTiming;

/** How long the platform takes over each kind of work. */
export type Timing = { [Key in TimingKey]?: Duration };

export function checkTiming(timing: Timing): void {
  for (const [key, value] of Object.entries(timing)) {
    if (!Object.hasOwn(defaultTiming, key)) {
      throw new Error(`Unknown timing "${key}". The known ones are: ${Object.keys(defaultTiming).join(", ")}.`);
    }
    if (value === undefined) continue;
    const [min, max] = Array.isArray(value) ? value : [value, value];
    if (!(Number.isFinite(min) && Number.isFinite(max) && 0 <= min && min <= max)) {
      throw new Error(`Timing "${key}" must be milliseconds (0 or more) or [min, max], not ${JSON.stringify(value)}.`);
    }
  }
}

export function draw(duration: Duration, random: () => number): number {
  if (typeof duration === "number") return duration;
  const [min, max] = duration;
  return Math.round(min + (max - min) * random());
}
