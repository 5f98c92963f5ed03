// Generated names and markers are how a stack finds its objects again. The hashes here can never change.
import { createHash } from "node:crypto";
import { logicalName } from "./state";

export interface NameRules {
  /** Between words. */
  separator: "-" | "";
  /** Stands in for a logical name of which nothing is usable, such as one in Cyrillic. */
  fallback: string;
}

const MAX_LENGTH = 40;
const HASH_LENGTH = 5;
const SEAL_LENGTH = 3;

/** Lower-case letters and digits. */
export function digest(length: number, ...parts: string[]): string {
  const hex = createHash("sha256").update(JSON.stringify(parts)).digest("hex");
  return BigInt(`0x${hex}`).toString(36).slice(-length);
}

/** Lower-case letters, digits and separators, starting with a letter: a name that both platforms take. */
export function bend(text: string, { separator, fallback }: NameRules, maxLength = MAX_LENGTH): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const stem = (/^[a-z]/.test(words[0] ?? "") ? words : [fallback, ...words]).join(separator);
  return stem.slice(0, maxLength).replace(/-$/, "");
}

/** The logical name, a hash of the stack and the URN, and a seal by which the stack alone can tell it for its own. */
export function generateName(stack: string, urn: string, rules: NameRules): string {
  const stem = bend(logicalName(urn), rules, MAX_LENGTH - HASH_LENGTH - SEAL_LENGTH - rules.separator.length);
  const unsealed = stem + rules.separator + digest(HASH_LENGTH, stack, urn);
  return unsealed + digest(SEAL_LENGTH, stack, unsealed);
}

export function wasGeneratedBy(stack: string, name: string): boolean {
  const lower = name.toLowerCase();
  return lower.slice(-SEAL_LENGTH) === digest(SEAL_LENGTH, stack, lower.slice(0, -SEAL_LENGTH));
}

/** Goes into an instance's description and a function's variables. */
export function markerOf(stack: string): string {
  return digest(16, stack);
}
