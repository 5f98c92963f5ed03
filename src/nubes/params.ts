// Parameters by code, against an operation's form and an instance's live values. Pure.
import { type Field, isJson, type Json, lookUp, type Param, sameName, structured } from "./wire";

/** A code, then a member's code if the parameter is a group. */
export type Path = string[];

export interface ParamFault {
  path: Path;
  reason: string;
}

export function fieldOf<T extends Field>(form: T[], code: string): T | undefined {
  return form.find((field) => sameName(field.code, code));
}

export function valueAt(values: unknown, path: Path): unknown {
  return path.reduce((value, code) => (isJson(value) ? structured(lookUp(value, code)) : undefined), values);
}

/**
 * The values to post. Each comes from the first layer that has it, and a group is filled member by member,
 * since Nubes resets whatever a modify leaves out. A required value that no layer has gets the form's default.
 */
export function fill(form: Param[], layers: Json[]): Map<Param, string> {
  const pick = (path: Path, field: Field): unknown => {
    const given = layers.map((layer) => valueAt(layer, path)).find((value) => value !== undefined && value !== null);
    return given ?? (field.required ? usableDefault(field) : undefined);
  };
  const values = new Map<Param, string>();
  for (const param of form) {
    let value = pick([param.code], param);
    if (param.members && (param.required || value !== undefined)) {
      const members = param.members.map((member) => [
        member.code,
        native(member, pick([param.code, member.code], member)),
      ]);
      value = Object.fromEntries(members);
    }
    if (value === undefined || isBlank(param, value)) continue;
    const text = typeof value === "object" ? JSON.stringify(value) : String(value);
    values.set(param, param.isReference || param.type === "uuid" ? text.toLowerCase() : text);
  }
  return values;
}

/** The catalogue has defaults such as "false,true" for a boolean. */
function usableDefault(field: Field): string | undefined {
  return field.default !== undefined && !faultIn(field, field.default) ? field.default : undefined;
}

/** An empty optional value is left out: Nubes refuses "" for most types, and at times even "{}". */
function isBlank(param: Param, value: unknown): boolean {
  if (value === "") return param.type !== "string" || !(param.required || param.default);
  return !param.required && param.type === "json" && isJson(value) && Object.keys(value).length === 0;
}

/** Within a group, members go as JSON's own types, though Nubes may report them as text. */
function native(field: Field, value: unknown): unknown {
  if (value === undefined || typeof value === "object") return value;
  if (field.type.startsWith("integer")) return value === "" ? undefined : Number(value);
  if (field.type === "boolean") return String(value).toLowerCase() === "true";
  return field.type === "string" ? String(value) : structured(value);
}

/** What the form has against the given values. Those for which `skip` holds are not known yet. */
export function faultsIn(form: Param[], values: Json, skip: (value: unknown) => boolean = () => false): ParamFault[] {
  const check = (fields: (Field & Partial<Param>)[], given: Json, parent: Path): ParamFault[] =>
    Object.entries(given).flatMap(([code, text]) => {
      const path = [...parent, code];
      const field = fieldOf(fields, code);
      if (!field)
        return [{ path, reason: `Nubes has no such parameter; it has ${fields.map((f) => f.code).join(", ")}.` }];
      const value = structured(text);
      if (field.members && isJson(value)) return check(field.members, value, path);
      const reason = skip(value) ? undefined : field.members ? "must be an object." : faultIn(field, value);
      return reason ? [{ path, reason }] : [];
    });
  return check(form, values, []);
}

function faultIn({ type, values, pattern }: Field, value: unknown): string | undefined {
  const text = String(value);
  if (values && !typeIsStructure(type) && !values.includes(text)) {
    return `${JSON.stringify(value)} is not offered; choose from ${values.join(", ")}.`;
  }
  if (type === "boolean" && !/^(true|false)$/i.test(text)) return "must be true or false.";
  if (type.startsWith("integer") && !/^-?\d+$/.test(text)) return "must be a whole number.";
  if (type === "integer > 0" && Number(text) <= 0) return "must be above 0.";
  if (type === "integer >= 0" && Number(text) < 0) return "must be 0 or more.";
  if (typeIsStructure(type) && typeof structured(value) !== "object") return "must be an object or an array.";
  return pattern && !matches(pattern, text) ? `must match ${pattern}.` : undefined;
}

function typeIsStructure(type: string): boolean {
  return /^(json|map|array)/.test(type);
}

/** A pattern in a syntax that JavaScript lacks is left to the server. */
function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return true;
  }
}

/** Required values that are neither given nor have a default. */
export function missingFrom(form: Param[], layers: Json[]): Path[] {
  const lacks = (field: Field, path: Path): boolean =>
    field.required && usableDefault(field) === undefined && layers.every((layer) => valueAt(layer, path) == null);
  return form.flatMap((param) => {
    if (!param.required) return [];
    if (!param.members) return lacks(param, [param.code]) ? [[param.code]] : [];
    return param.members
      .filter((member) => lacks(member, [param.code, member.code]))
      .map((member) => [param.code, member.code]);
  });
}

/** Where `actual` departs from `wanted`. What `wanted` leaves out, at any depth, is no difference. */
export function differences(wanted: Json, actual: unknown, parent: Path = []): Path[] {
  return Object.entries(wanted).flatMap(([code, text]) => {
    const value = structured(text);
    const found = valueAt(actual, [code]);
    if (isJson(value) && (isJson(found) || found == null)) return differences(value, found, [...parent, code]);
    return sameValue(value, found) ? [] : [[...parent, code]];
  });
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
