// What a `nubes.Instance` remembers of its own writes, because the instance cannot tell them from anybody else's.
import { entriesOf } from "../../../src/clients/nubes/form";
import { type Path, sameValue, valueAt, withValueAt } from "../../../src/clients/nubes/params";
import type { Json } from "../../../src/clients/nubes/wire";

/** A value that Nubes stored in another form than it was sent. */
export type Rewrite = { path: Path; sent: unknown; stored: unknown };

export type Written = {
  /** By code, the entries that the program has put into each list of groups, as Nubes stored them. Only these are ever taken out. */
  lists?: Json;
  rewritten?: Rewrite[];
};

export function toSave(lists: Json, rewritten: Rewrite[] = []): Written | undefined {
  return Object.keys(lists).length > 0 || rewritten.length > 0 ? { lists, rewritten } : undefined;
}

/** The live parameters, with each value that is still as Nubes rewrote it in the form that it was sent in. */
export function asSent(live: Json, { rewritten = [] }: Written = {}): Json {
  return rewritten
    .filter(({ path, stored }) => sameValue(valueAt(live, path), stored))
    .reduce((params, { path, sent }) => withValueAt(params, path, sent), live);
}

/** A number or a flag that reads back otherwise was not tidied: it was not applied. */
export function mayBeRewritten(sent: unknown): boolean {
  return typeof sent === "object" || !/^(true|false|-?[\d.]+)$/i.test(String(sent));
}

/** For a write that may be cut short, after which a list may hold the entries of either. */
export function withBothLists(before: Json = {}, next: Json): Json {
  const both = Object.entries(next).map(([code, list]) => {
    const entries = [...entriesOf(valueAt(before, [code])), ...entriesOf(list)];
    return [code, entries.filter((entry, index) => entries.findIndex((other) => sameValue(entry, other)) === index)];
  });
  return Object.fromEntries(both) as Json;
}
