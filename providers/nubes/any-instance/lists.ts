// Lists of groups (`array-map-fixed`), such as a VM's ports or a zone's records. Pure.
//
// A modify replaces the whole list, but others write to it too: Nubes adds ports to a VM, and people add records in the
// console. So a program owns only the entries that it names, and within those only the members that it names.
import { MASK } from "../../../src/clients/nubes/assumptions";
import { entriesOf } from "../../../src/clients/nubes/form";
import { sameValue, shows, valueAt } from "../../../src/clients/nubes/params";
import { type Json, sameName } from "../../../src/clients/nubes/wire";

/** The catalogue marks no member as a key. These say which entry it is, where the others say how it is set up. */
const IDENTIFYING = /name|port$|type|mail|login/i;

function isSameEntry(named: Json, live: Json): boolean {
  const codes = Object.keys(named);
  const keys = codes.filter((code) => IDENTIFYING.test(code));
  return (keys.length > 0 ? keys : codes.slice(0, 1)).every((code) => hasMember(named, live, code));
}

function hasMember(named: Json, live: Json, code: string): boolean {
  const [value, actual] = [named[code], valueAt(live, [code])];
  if (value == null || actual === MASK || shows(actual, value)) return true;
  return IDENTIFYING.test(code) && sameName(String(value), String(actual));
}

const hasMembers = (named: Json, live: Json): boolean =>
  Object.keys(named).every((code) => hasMember(named, live, code));

/** The live entry that each named one stands for. Whole matches go first, as two records may share a name. */
function pair(named: Json[], live: Json[]): Map<Json, Json> {
  const pairs = new Map<Json, Json>();
  const free = new Set(live);
  for (const matches of [hasMembers, isSameEntry]) {
    for (const entry of named.filter((entry) => !pairs.has(entry))) {
      const found = [...free].find((candidate) => matches(entry, candidate));
      if (found && free.delete(found)) pairs.set(entry, found);
    }
  }
  return pairs;
}

export function hasEntries(wanted: unknown, live: unknown): boolean {
  const named = entriesOf(wanted);
  const pairs = pair(named, entriesOf(live));
  return named.every((entry) => pairs.has(entry) && hasMembers(entry, pairs.get(entry)!));
}

/** The entries of `wanted` as the live list has them, less those that it lacks. */
export function namedEntries(wanted: unknown, live: unknown): Json[] {
  const named = entriesOf(wanted);
  const pairs = pair(named, entriesOf(live));
  return named.flatMap((entry) => {
    const found = pairs.get(entry);
    if (!found) return [];
    const member = (code: string): unknown => (hasMember(entry, found, code) ? entry[code] : valueAt(found, [code]));
    return [Object.fromEntries(Object.keys(entry).map((code) => [code, member(code)]))];
  });
}

/** The live list with the entries of `wanted`, and without those that the program named `before` and no longer does. */
export function mergeList(wanted: unknown, live: unknown, before: unknown): { list: Json[]; dropped: Json[] } {
  const [named, entries] = [entriesOf(wanted), entriesOf(live)];
  const pairs = pair(named, entries);
  const changes = new Map([...pairs].map(([entry, found]) => [found, entry]));
  const retired = entriesOf(before).filter((old) => !named.some((entry) => sameValue(entry, old)));
  const others = entries.filter((entry) => !changes.has(entry));
  // Only a whole match, for an entry with the same name and other settings may be somebody else's.
  const dropped = others.filter((entry) => retired.some((old) => hasMembers(old, entry)));
  const kept = entries.filter((entry) => !dropped.includes(entry)).map((entry) => overlay(entry, changes.get(entry)));
  return { list: [...kept, ...named.filter((entry) => !pairs.has(entry))], dropped };
}

function overlay(live: Json, named: Json = {}): Json {
  const rest = Object.entries(live).filter(([code]) => valueAt(named, [code]) == null);
  return {
    ...Object.fromEntries(Object.entries(named).filter(([, value]) => value != null)),
    ...Object.fromEntries(rest),
  };
}
