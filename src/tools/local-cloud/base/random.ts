import { createHash } from "node:crypto";

/** The next number in [0, 1) of the stream with this label. */
export type Random = (label: string) => number;

/** Each label has its own stream, so that a draw does not depend on the order of unrelated requests. */
export function seededRandom(seed: number): Random {
  const draws = new Map<string, number>();
  return (label) => {
    const count = draws.get(label) ?? 0;
    draws.set(label, count + 1);
    return createHash("sha256").update(`${seed}\n${count}\n${label}`).digest().readUInt32BE() / 2 ** 32;
  };
}
