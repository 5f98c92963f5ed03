// A takeover keeps an object as the cluster has it, and changes only what the program sets. These are those changes.
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";

/** A key, or an item of a list: the one with that value under a single key, such as `{ name }`, or else an equal one. */
export type PathSegment = string | number | object;

export interface Edit {
  path: PathSegment[];
  /** May hold Outputs. */
  value: unknown;
  /** Whether to remove it once the program no longer sets it. Otherwise it stays as it last was. */
  removable?: boolean;
  /** What the preview says of it, in place of the values. Empty for nothing. */
  note?: string;
}

type Tree = Record<string | number, unknown>;

function matches(item: unknown, segment: object): boolean {
  const [first, ...others] = Object.entries(segment);
  return first && others.length === 0
    ? (item as Tree)[first[0]] === first[1]
    : isDeepStrictEqual(item, JSON.parse(JSON.stringify(segment)));
}

/** An item that the list lacks gets the place after its last. */
function keyIn(parent: unknown, segment: PathSegment): string | number {
  if (typeof segment !== "object") return segment;
  const list = (parent ?? []) as unknown[];
  const index = list.findIndex((item) => matches(item, segment));
  return index < 0 ? list.length : index;
}

export const valueAt = (tree: unknown, path: PathSegment[]): unknown =>
  path.reduce((node, segment) => (node as Tree | undefined)?.[keyIn(node, segment)], tree);

/** A copy of `tree` with `value` at `path`, or without what is there if `value` is undefined. */
export function withValue(tree: unknown, path: PathSegment[], value: unknown): unknown {
  const [segment, ...rest] = path;
  if (segment === undefined) return value;
  if (value === undefined && valueAt(tree, path) === undefined) return tree;
  const key = keyIn(tree, segment);
  const copy = (typeof segment === "string" ? { ...(tree as Tree) } : [...((tree ?? []) as unknown[])]) as Tree;
  copy[key] = withValue(copy[key] ?? (typeof segment === "object" ? segment : undefined), rest, value);
  if (Array.isArray(copy)) return copy.filter((item) => item !== undefined);
  if (copy[key] === undefined) delete copy[key];
  return copy;
}

/** An edit for each entry of a map, such as annotations, which leaves the map's other entries alone. */
export const entriesAt = (path: PathSegment[], entries: Record<string, unknown> = {}): Edit[] =>
  Object.entries(entries).map(([key, value]) => ({ path: [...path, key], value, removable: true }));

/** An edit for each item that a list must have. */
export const itemsAt = (path: PathSegment[], items: object[]): Edit[] =>
  items.map((item) => ({ path: [...path, item], value: item, removable: true }));

/** Unlike `apply`, it also ends for a value that a preview does not know. */
export async function resolve<T>(input: pulumi.Input<T> | undefined): Promise<{ value?: T; isKnown: boolean }> {
  const output = pulumi.output(input) as unknown as { promise(withUnknowns: true): Promise<T> };
  const value = await output.promise(true);
  return pulumi.containsUnknowns(value) ? { isKnown: false } : { value, isKnown: true };
}

const nameOf = (segment: PathSegment): string =>
  typeof segment === "string" ? `.${segment}` : `[${Object.keys(segment).length === 1 ? Object.values(segment) : ""}]`;

/** A line for the preview, or nothing if the object is like that already. No secret's value is shown, old or new. */
export async function describeEdit({ path, value, note }: Edit, live: unknown): Promise<string | undefined> {
  if (note !== undefined) return note || undefined;
  const [before, after] = [valueAt(live, path), await resolve(value)];
  if (after.isKnown && isDeepStrictEqual(before, after.value)) return undefined;
  const subject = `${before === undefined ? "+" : "~"} ${path.map(nameOf).join("").slice(1)}`;
  if (await pulumi.isSecret(pulumi.output(value))) return `${subject}: [secret]`;
  const shown = after.isKnown ? JSON.stringify(after.value) : "[known at up]";
  return `${subject}: ${before === undefined ? "" : `${JSON.stringify(before)} => `}${shown}`;
}
