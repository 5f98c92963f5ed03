import { seededRandom } from "../../src/tools/local-cloud/base/random";

export type Dice = ReturnType<typeof diceOf>;

/** Each label has its own stream, so that what one round draws cannot shift the next. */
export function diceOf(seed: number, label: string) {
  const random = seededRandom(seed);
  const between = (min: number, max: number) => min + Math.floor(random(label) * (max - min + 1));
  return {
    between,
    chance: (share: number) => random(label) < share,
    pick: <T>(items: readonly T[]): T => items[between(0, items.length - 1)]!,
  };
}
