// The values of parameters, as a user gives them and as an instance reports them. Pure.
import { MASK } from "./assumptions";
import { isJson, type Json, lookUp, structured } from "./wire";

/** A parameter's code, then an entry's index if it is a list of groups, then a member's code. */
export type Path = string[];

export function valueAt(values: unknown, path: Path): unknown {
  return path.reduce(
    (value, code) => (isJson(value) || Array.isArray(value) ? structured(lookUp(value as Json, code)) : undefined),
    values,
  );
}

/** A copy of `values` with another value at `path`. */
export function withValueAt(values: Json, [code, ...rest]: Path, value: unknown): Json {
  const key = Object.keys(values).find((key) => key.toLowerCase() === code!.toLowerCase()) ?? code!;
  const group = structured(values[key]);
  return { ...values, [key]: rest.length > 0 ? withValueAt(isJson(group) ? group : {}, rest, value) : value };
}

/** Where Nubes shows asterisks in place of a sensitive value. */
export function hiddenIn(text: unknown, path: Path = []): Path[] {
  const value = structured(text);
  if (typeof value !== "object" || value === null) return value === MASK ? [path] : [];
  return Object.entries(value).flatMap(([key, item]) => hiddenIn(item, [...path, key]));
}

/** Where `actual` departs from `wanted`. What `wanted` leaves out, at any depth, is no difference. */
export function differences(wanted: Json, actual: unknown, parent: Path = []): Path[] {
  return Object.entries(wanted).flatMap(([code, text]) => {
    const value = structured(text);
    const found = valueAt(actual, [code]);
    if (isJson(value) && (isJson(found) || found == null)) return differences(value, found, [...parent, code]);
    return shows(found, value) ? [] : [[...parent, code]];
  });
}

/** Whether what Nubes reports stands for the value. Text that is read from a file ends in a line break, which may be cut. */
export function shows(reported: unknown, value: unknown): boolean {
  return sameValue(reported, value) || (typeof value === "string" && reported === value.trim());
}

/** Nubes reports a scalar as text or as itself, and a UUID or a boolean in either case. */
export function sameValue(a: unknown, b: unknown): boolean {
  return JSON.stringify(canonical(a)) === JSON.stringify(canonical(b));
}

function canonical(text: unknown): unknown {
  const value = structured(text);
  if (Array.isArray(value)) return value.map(canonical);
  if (isJson(value))
    return Object.keys(value)
      .sort()
      .map((key) => [key, canonical(value[key])]);
  const scalar = String(value ?? "");
  return /^(true|false|[0-9a-f-]{36})$/i.test(scalar) ? scalar.toLowerCase() : scalar;
}
