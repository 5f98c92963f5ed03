// An operation's form: what it has against some values, and how it is filled in. Pure.
import { type Path, valueAt } from "./params";
import { type Field, isJson, type Json, type Param, sameName, structured } from "./wire";

export interface ParamFault {
  path: Path;
  reason: string;
}

type AnyField = Field & Partial<Param>;

export function fieldOf<T extends Field>(form: T[], code: string): T | undefined {
  return form.find((field) => sameName(field.code, code));
}

/** Whether it is a list of groups, whose `members` are those of each entry. */
export function isList({ type, members }: AnyField): boolean {
  return type === "array-map-fixed" || (type.startsWith("array") && members !== undefined);
}

/** Nubes rewrites an empty list into a form that is not published, so anything blank counts as one. */
export function entriesOf(list: unknown): Json[] {
  const isFilled = (entry: Json): boolean => Object.values(entry).some((value) => value != null && value !== "");
  return [structured(list)].flat().map(structured).filter(isJson).filter(isFilled);
}

/** The parameters of several operations. Where two have one, it is the first's. */
export function mergeForms(...forms: (Param[] | undefined)[]): Param[] {
  return forms.flatMap((form) => form ?? []).filter((param, _, all) => fieldOf(all, param.code) === param);
}

/**
 * The values that a form amounts to. Each comes from the first layer that has it, and a group is filled member by member,
 * since Nubes resets whatever a modify leaves out. Then come the defaults: for a group, as the published client sends
 * them, optional ones too. An optional value outside a group is left to Nubes, which has refused its own default.
 */
export function complete(form: AnyField[], layers: Json[], inGroup = false): Json {
  const values = form.map((field) => {
    const given = layers.map((layer) => valueAt(layer, [field.code])).filter((value) => value != null);
    const value = given[0] ?? (field.required || inGroup ? usableDefault(field) : undefined);
    if (isList(field) && value !== undefined) {
      const entries = entriesOf(value);
      return [field.code, field.members ? entries.map((entry) => complete(field.members!, [entry], true)) : entries];
    }
    if (!field.members || isList(field)) return [field.code, inGroup ? native(field, value) : value];
    const group = complete(field.members, given.filter(isJson), true);
    return [field.code, field.required || Object.keys(group).length > 0 ? group : undefined];
  });
  return Object.fromEntries(values.filter(([, value]) => value !== undefined)) as Json;
}

/** The texts to post. */
export function fill(form: Param[], layers: Json[]): Map<Param, string> {
  const values = complete(form, layers);
  const texts = new Map<Param, string>();
  for (const param of form) {
    const value = values[param.code];
    if (value === undefined || isBlank(param, value)) continue;
    const text = textOf(value);
    texts.set(param, param.isReference || param.type === "uuid" ? text.toLowerCase() : text);
  }
  return texts;
}

const textOf = (value: unknown): string => (typeof value === "object" ? JSON.stringify(value) : String(value));

/** The catalogue has defaults such as "false,true" for a boolean, and a blank entry for a list. */
function usableDefault(field: AnyField): string | undefined {
  if (field.default === undefined || (isList(field) && entriesOf(field.default).length === 0)) return undefined;
  return faultIn(field, structured(field.default)) ? undefined : field.default;
}

/** An empty optional value is left out: Nubes refuses "" for most types, and at times even "{}". */
function isBlank(param: Param, value: unknown): boolean {
  if (value === "") return param.type !== "string" || !(param.required || param.default);
  return !param.required && param.type === "json" && isJson(value) && Object.keys(value).length === 0;
}

/** Within a group, members go as JSON's own types, though Nubes may report them as text. */
function native(field: Field, value: unknown): unknown {
  if (value === undefined) return value;
  if (field.type === "string") return textOf(value);
  if (typeof value === "object") return value;
  if (field.type.startsWith("integer")) return value === "" ? undefined : Number(value);
  return field.type === "boolean" ? String(value).toLowerCase() === "true" : structured(value);
}

/** What the form has against the given values. Those for which `isKnown` does not hold are let through. */
export function faultsIn(
  form: AnyField[],
  values: Json,
  isKnown: (value: unknown) => boolean = () => true,
  parent: Path = [],
): ParamFault[] {
  return Object.entries(values).flatMap(([code, text]) => {
    const path = [...parent, code];
    const field = fieldOf(form, code);
    if (!field) return [{ path, reason: `Nubes has no such parameter; it has ${form.map((f) => f.code).join(", ")}.` }];
    const group = (value: unknown, path: Path): ParamFault[] => {
      if (isJson(value)) return faultsIn(field.members!, value, isKnown, path);
      return isKnown(value) ? [{ path, reason: "must be an object." }] : [];
    };

    const value = structured(text);
    if (field.members && !isList(field)) return group(value, path);
    if (field.members && Array.isArray(value)) {
      return value.flatMap((entry, index) => group(entry, [...path, String(index)]));
    }
    const reason = isKnown(value) && (field.members ? "must be a list of objects." : faultIn(field, value));
    return reason ? [{ path, reason }] : [];
  });
}

function faultIn({ type, values, pattern }: Field, value: unknown): string | undefined {
  const text = textOf(value);
  const isStructure = /^(json|map|array)/.test(type);
  if (values && !isStructure && !values.includes(text)) {
    return `${JSON.stringify(value)} is not offered; choose from ${values.join(", ")}.`;
  }
  if (type === "boolean" && !/^(true|false)$/i.test(text)) return "must be true or false.";
  if (type.startsWith("integer") && !/^-?\d+$/.test(text)) return "must be a whole number.";
  if (type === "integer > 0" && Number(text) <= 0) return "must be above 0.";
  if (type === "integer >= 0" && Number(text) < 0) return "must be 0 or more.";
  if (isStructure && typeof value !== "object") return "must be an object or an array.";
  return pattern && !matches(pattern, text) ? `must match ${pattern}.` : undefined;
}

/** A pattern in a syntax that JavaScript lacks is left to the server. */
function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return true;
  }
}

/** The required values that a result of `complete` lacks. */
export function missingFrom(form: AnyField[], values: Json, parent: Path = []): Path[] {
  return form.flatMap(({ code, required, members }) => {
    const [path, value] = [[...parent, code], values[code]];
    if (value === undefined) return required ? [path] : [];
    if (!members) return [];
    if (!Array.isArray(value)) return missingFrom(members, value as Json, path);
    return value.flatMap((entry: Json, index) => missingFrom(members, entry, [...path, String(index)]));
  });
}

/** The field at a path, in which an entry's index is passed over. */
export function fieldAt(form: Param[], [code, ...rest]: Path): Field | undefined {
  const param = fieldOf(form, code!);
  return rest.length > 0 ? fieldOf(param?.members ?? [], rest.at(-1)!) : param;
}
