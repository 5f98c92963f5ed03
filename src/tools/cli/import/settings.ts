// An instance's live settings as arguments. One that a program leaves out is left alone, so leaving out is always safe.
// Writing one is safe only if the preview would take it, and would find it equal to the live value.
import { z } from "zod";
import { faultsIn } from "../../../clients/nubes/form";
import { differences, type Path, sameValue, valueAt } from "../../../clients/nubes/params";
import { ARGUMENTS, argumentFor, FALLBACKS, liveValue, toParams } from "../../../clients/nubes/postgres-params";
import { type Field, isJson, type Json, type Param, structured } from "../../../clients/nubes/wire";

/** Is told of each setting that is not a default, and is left out all the same. */
export type Skip = (setting: string, reason: string) => void;

const NO_ARGUMENT = "there is no such argument";
const NOT_OFFERED = "the catalogue no longer offers its value";
const MAY_BE_SECRET = "it may hold a secret";

const networks = z.array(z.union([z.cidrv4(), z.cidrv6(), z.ipv4(), z.ipv6()]));
const flag = z.union([z.boolean(), z.stringbool()]);
const scalar = z.union([z.string(), z.number(), z.boolean()]);

/** The type that the program gives an argument of `nubes.Postgres`. Nubes may report any of them as text. */
function typeOf(argument: string): z.ZodType {
  if (/^parameters\./.test(argument)) return scalar;
  if (/allow$/i.test(argument)) return networks;
  if (/storageId$/.test(argument)) return z.guid().toLowerCase();
  if (/^(realm|version)$|ipSpace$|\.schedule$/i.test(argument))
    return z.coerce.string().refine((text) => text === text.trim());
  if (/^(sslRequired|pooler\..*|autoscale\.enabled)$/.test(argument)) return flag;
  return z.coerce
    .number()
    .int()
    .min(/\.(hour|incrementCount)$/.test(argument) ? 0 : 1);
}

/** `form` has the parameters of create and modify. It is empty where the catalogue is hidden. */
export function postgresArguments(live: Json, form: Param[], skip: Skip): Json {
  const defaults = defaultsOf(form);
  const parameters = Object.keys(Object(liveValue(live, "parameters")) as Json).map((name) => ["parameters", name]);
  const paths = [
    ...ARGUMENTS.filter((argument) => argument !== "parameters").map((argument) => argument.split(".")),
    ...parameters,
  ];
  const read = (values: Json, path: Path): unknown =>
    path[0] === "parameters"
      ? valueAt(liveValue(values, "parameters"), path.slice(1))
      : liveValue(values, path.join("."));
  const autoscales = sameValue(liveValue(live, "autoscale.enabled"), true);

  const args: Json = {};
  for (const path of paths) {
    const [argument, actual] = [path.join("."), read(live, path)];
    if (
      isUnset(actual) ||
      sameValue(actual, read(defaults, path) ?? read(FALLBACKS.create, path)) ||
      (path[0] === "autoscale" && !autoscales)
    )
      continue;
    const { data: value } = typeOf(argument).safeParse(actual);
    const alone = withValue({}, path, value);
    const codes = form.map(({ code }) => code);
    if (path[0] === "parameters" && mayBeSecret(argument, actual)) skip(argument, MAY_BE_SECRET);
    else if (value === undefined || differences(toParams(alone, Object.keys(live), live), live).length > 0)
      skip(argument, "the argument cannot express its value");
    else if (form.length > 0 && faultsIn(form, toParams(alone, codes)).length > 0) skip(argument, NOT_OFFERED);
    else withValue(args, path, value);
  }
  for (const path of leavesOf(live)) {
    const [text, actual] = [path.join("."), valueAt(live, path)];
    const isSet = valueAt(defaults, path) !== undefined && !sameValue(actual, valueAt(defaults, path));
    if (argumentFor(path) === text && !isUnset(actual) && (isSet || /^mtls.*\.cert/.test(text)))
      skip(text, NO_ARGUMENT);
  }

  // The short forms, as a person would write them.
  if (sameValue(args.pooler, { master: true })) args.pooler = true;
  if (isJson(args.autoscale)) {
    delete args.autoscale.enabled;
    if (Object.keys(args.autoscale).length === 0) args.autoscale = true;
  }
  return args;
}

/** The options of `nubes.S3Bucket`, but for its name and storage. */
export function bucketArguments(live: Json): Json {
  const size = Number(valueAt(live, ["maxSize"]));
  const isOn = (code: string): true | undefined => sameValue(valueAt(live, [code]), true) || undefined;
  return {
    // Both -1 and 0 stand for no limit.
    maxSizeBytes: Number.isSafeInteger(size) && size > 0 ? size : undefined,
    readAll: isOn("readAll"),
    listAll: isOn("listAll"),
    corsAll: isOn("corsAll"),
    placement: valueAt(live, ["placement"]) === "COLD" ? "COLD" : undefined,
  };
}

/** The `params` of a `nubes.Instance`. What an instance reports and no form takes is no setting. */
export function instanceParams(live: Json, form: Param[], skip: Skip): Json {
  if (form.length === 0 && Object.keys(live).length > 0) skip("params", "the catalogue does not describe them");
  const params: Json = {};
  const copy = (field: Field, path: Path): void => {
    const [setting, actual] = [["params", ...path].join("."), valueAt(live, path)];
    if (isUnset(actual) || sameValue(actual, field.default)) return;
    const isListed = field.values?.includes(String(actual));
    const value = typed(field, actual);
    if (!isListed && (/^(map|yaml)$/.test(field.type) || mayBeSecret(field.code, actual))) skip(setting, MAY_BE_SECRET);
    else if (faultsIn(form, withValue({}, path, value)).length > 0) skip(setting, NOT_OFFERED);
    else withValue(params, path, value);
  };
  for (const param of form) {
    const members = isJson(valueAt(live, [param.code])) ? param.members : undefined;
    if (members) for (const member of members) copy(member, [param.code, member.code]);
    else copy(param, [param.code]);
  }
  return params;
}

function typed({ type }: Field, value: unknown): unknown {
  const native = type === "boolean" ? sameValue(value, true) : type.startsWith("integer") ? Number(value) : value;
  return sameValue(native, value) ? native : value;
}

/**
 * Nubes masks the parameters that it knows to be sensitive, but a start-up script, a map of variables or a URL can hold
 * a password too, and the program goes into a repository. So text is copied only if it is short and plain, and its
 * name is innocent.
 */
function mayBeSecret(name: string, text: unknown): boolean {
  const value = structured(text);
  if (typeof value === "boolean" || isUnset(value)) return false;
  if (/pass|pwd|secret|token|key|cert|credential|conninfo|dsn|env|auth/i.test(name)) return true;
  if (Array.isArray(value)) return value.some((item) => mayBeSecret(name, item));
  if (isJson(value)) return "value" in value || Object.entries(value).some(([key, item]) => mayBeSecret(key, item));
  return !/^[\p{L}\p{N} _.,:/@+-]{1,80}$/u.test(String(value)) || /:.*@|[\p{L}\p{N}]{20}/u.test(String(value));
}

/** Besides the empty values, Nubes has a word for "no external address" and an id for "no storage". */
function isUnset(value: unknown): boolean {
  return value == null || /^("(|no-needed|0{8}(-0+){4})"|\[]|{})$/.test(JSON.stringify(value));
}

function defaultsOf(form: Param[]): Json {
  const of = (fields: (Field & Partial<Param>)[]): Json =>
    Object.fromEntries(fields.map((field) => [field.code, field.members ? of(field.members) : field.default]));
  return of(form);
}

function leavesOf(values: Json): Path[] {
  return Object.keys(values).flatMap((code) => {
    const group = valueAt(values, [code]);
    return isJson(group) ? Object.keys(group).map((member) => [code, member]) : [[code]];
  });
}

function withValue(target: Json, [key, member]: Path, value: unknown): Json {
  target[key!] = member === undefined ? value : { ...(target[key!] as Json), [member]: value };
  return target;
}
