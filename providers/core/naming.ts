// Generated names and markers are how a stack finds its objects again. The hashes here can never change.
import { sha256 } from "../../src/base/sha256";
import { logicalName, type Meta } from "./state";

export interface NameRules {
  /** Between words. */
  separator: "-" | "";
  /** Stands in for a logical name of which nothing is usable, such as one in Cyrillic. */
  fallback: string;
}

const MAX_LENGTH = 40;
const HASH_LENGTH = 5;
const CHECK_LENGTH = 3;
const ADOPTED = "adopted";

/** Lower-case letters and digits. */
export function digest(length: number, ...parts: string[]): string {
  const hex = sha256(JSON.stringify(parts));
  return BigInt(`0x${hex}`).toString(36).slice(-length);
}

/** Lower-case letters, digits and separators, starting with a letter: a name that both platforms take. */
export function slugify(text: string, { separator, fallback }: NameRules, maxLength = MAX_LENGTH): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const stem = (/^[a-z]/.test(words[0] ?? "") ? words : [fallback, ...words]).join(separator);
  return stem.slice(0, maxLength).replace(/-$/, "");
}

/** The logical name, a hash of the stack and the URN, and a check sum over both. */
export function generateName(stack: string, urn: string, rules: NameRules): string {
  const stem = slugify(logicalName(urn), rules, MAX_LENGTH - HASH_LENGTH - CHECK_LENGTH - rules.separator.length);
  const body = stem + rules.separator + digest(HASH_LENGTH, stack, urn);
  return body + digest(CHECK_LENGTH, stack, body);
}

/** Stands for the stack's id on the platform. */
export function hashOfStack(stack: string): string {
  return digest(16, stack);
}

/**
 * Goes into an instance's description and a function's variables: a hash of the stack's id, and one of its real name,
 * which tells apart two stacks that share `sless:stackId`. A function's has the stack's identity too, which tells apart
 * two stacks of one name. A marker that is read may end after its first part, or its second.
 */
export function markerOf({ stack, fullName = stack, identity, adopted }: Meta): string {
  return [hashOfStack(stack), digest(8, fullName), identity, identity && adopted && ADOPTED].filter(Boolean).join("-");
}

/** Whether the stack that wrote a function's marker had adopted that function. */
export function wasAdopted(marker: string): boolean {
  return marker.split("-")[3] === ADOPTED;
}

export function identityIn(marker: string): string | undefined {
  return marker.split("-")[2];
}

/**
 * What a marker on an object says to the stack whose own marker is `ours`.
 * - `ours`: it was written by a stack with our id and our name.
 * - `same id`: it has only the first part, so it is ours or that of a stack with a copy of our id.
 * - `namesake`: it was written by a stack with our id and our name, and another identity.
 * - `copied id`: it was written by a stack with our id and another name.
 * - `foreign`: it was written by a stack with another id.
 */
export function readMarker(found: string, ours: string): "ours" | "same id" | "namesake" | "copied id" | "foreign" {
  const [id, name, identity] = found.split("-");
  const [ourId, ourName, ourIdentity] = ours.split("-");
  if (id !== ourId) return "foreign";
  if (name !== ourName) return name === undefined ? "same id" : "copied id";
  return identity && ourIdentity && identity !== ourIdentity ? "namesake" : "ours";
}

export function mayBeOurs(found: string | undefined, ours: string): boolean {
  return found !== undefined && ["ours", "same id"].includes(readMarker(found, ours));
}
