import { z } from "zod";
import { parseJson } from "../../base/json";
import { NO_UUID, type DataType, type Field, type OperationSpec, type Param } from "../catalogue/types";
import type { Instance, Params } from "./model";
import { refuse } from "./wire";

const group = z.record(z.string(), z.unknown());
const isObject = (text: string): boolean => group.safeParse(parseJson(text)).success;

const FORMATS: Record<DataType, (text: string) => boolean> = {
  string: () => true,
  boolean: (text) => text === "true" || text === "false",
  "integer > 0": (text) => /^[1-9]\d{0,14}$/.test(text),
  "integer >= 0": (text) => /^\d{1,15}$/.test(text),
  uuid: (text) => z.guid().safeParse(text).success,
  json: (text) => parseJson(text) !== undefined,
  yaml: () => true,
  array: (text) => Array.isArray(parseJson(text)),
  "map-fixed": isObject,
  "array-map-fixed": (text) => z.array(group).safeParse(parseJson(text)).success,
};

/** A member may arrive as itself or as a string. */
export const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

const within = (value: number, [min, max]: [number, number]): boolean => min <= value && value <= max;

/** Refuses a value that the catalogue does not allow. `owned` are the instances that it may refer to. */
export function checkValue(field: Field | Param, text: string, owned: Instance[]): void {
  const { code, type, values, regex, length, range, refersTo } = field;
  if (!FORMATS[type](text)) refuse(400, `Invalid format ${type} ${code}: ${text}`);
  if (values && !values.includes(text)) refuse(400, `Значение отсутствует в списке '${values.join(",")}' ${code}`);
  if (regex && !new RegExp(regex).test(text)) refuse(400, `Invalid format ${code}: '${text}' does not match ${regex}`);
  if (length && !within(text.length, length)) refuse(400, `Invalid length ${code}: must be ${length.join("-")}`);
  if (range && !within(Number(text), range)) refuse(400, `Invalid value ${code}: must be ${range.join("-")}`);
  if (refersTo && !(field.allowsNone && text === NO_UUID)) {
    // Compared case-sensitively, as the real jobs do.
    const found = owned.some(({ uid, serviceId, status }) => uid === text && serviceId === refersTo && exists(status));
    if (!found) refuse(400, `Invalid reference ${code}: ${text} is no instance of service ${refersTo}`);
  }
  if (!("members" in field && field.members)) return;
  for (const entry of [JSON.parse(text) as Params | Params[]].flat()) checkGroup(code, field.members, entry, owned);
}

const exists = (status: Instance["status"]): boolean => status === "running" || status === "suspended";

function checkGroup(group: string, members: Field[], sent: Params, owned: Instance[]): void {
  const unknown = Object.keys(sent).find((key) => !members.some(({ code }) => code === key));
  if (unknown) refuse(400, `Unknown parameter ${group}.${unknown}`);
  for (const member of members) {
    const code = `${group}.${member.code}`;
    const text = asText(sent[member.code] ?? "");
    if (text !== "") checkValue({ ...member, code }, text, owned);
    else if (!member.optional) refuse(400, `Required parameter ${code} is missing`);
  }
}

/** `modify` resets what it is not sent, and `delete` falls back on its default. The others need all they require. */
export function checkComplete({ name, params }: OperationSpec, values: Record<string, string>): void {
  if (name === "modify" || name === "delete") return;
  const missing = params.filter(({ code, optional }) => !optional && !values[code]).map(({ code }) => code);
  if (missing.length > 0) refuse(400, `Required parameter ${missing.join(", ")} is missing`);
}

/** The first optional group or member that was left out, where a service needs its whole form. */
export function firstOmitted({ params }: OperationSpec, values: Record<string, string>): string | undefined {
  const omitted = params.flatMap(({ code, optional, members }) => {
    const sent = values[code];
    if (!members) return [];
    if (sent === undefined) return optional ? [code] : [];
    return members.map((member) => member.code).filter((member) => !(member in JSON.parse(sent)));
  });
  return omitted[0];
}

/** The parameters as an instance reports them. */
export function masked(fields: (Field & Partial<Param>)[], params: Params): Params {
  const shown = Object.entries(params).map(([code, value]) => {
    const field = fields.find((one) => one.code === code);
    if (field?.sensitive) return [code, "*******"];
    return [code, field?.type === "map-fixed" ? masked(field.members!, value as Params) : value];
  });
  return Object.fromEntries(shown);
}

/** The settings that an operation amounts to. The defaults are those of `create`, since `modify` shows hardly any. */
export function settle(spec: OperationSpec, create: OperationSpec | undefined, values: Record<string, string>): Params {
  const settings = spec.params.map((param): [string, unknown] => {
    const original = create?.params.find(({ code }) => code === param.code) ?? param;
    const text = values[param.code];
    const { code, type, members, rewrite = (value) => value } = param;
    if (!members) return [code, rewrite(text ?? original.default ?? "")];

    const complete = (sent: Params): Params =>
      Object.fromEntries(
        members.map((member) => {
          const fallback = (original.members?.find(({ code }) => code === member.code) ?? member).default;
          return [member.code, native(member, asText(sent[member.code] ?? "") || fallback || "")];
        }),
      );
    if (type === "map-fixed") return [code, complete(JSON.parse(text ?? "{}"))];
    return [code, rewrite((JSON.parse(text ?? "[]") as Params[]).map(complete))];
  });
  return Object.fromEntries(settings);
}

function native({ type }: Field, text: string): unknown {
  return type === "string" || type === "uuid" ? text : (parseJson(text) ?? text);
}
