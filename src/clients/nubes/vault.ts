// An instance's secrets. The form of the vault's reply is unrecorded, so each that the published client takes is taken.
import { keepSecret } from "../../base/redact";
import type { NubesApi } from "./api";
import { usersOf } from "./outputs";
import { valueAt } from "./params";
import { type Instance, isJson, type Json, sameName, structured } from "./wire";

const WRAPPERS = ["value", "secret", "password", "token", "data", "record"];
const METADATA = /^(name|field|key|path|version|metadata)$/i;

export async function readPassword(api: NubesApi, instance: Instance, user: string): Promise<string | undefined> {
  const password = passwordIn(await api.getSecret(instance.uid, "users"), user);
  keepSecret(password);
  return password;
}

/** A database needs an owner, so an instance with no login at all holds none. */
export async function hasLogins(api: NubesApi, instance: Instance): Promise<boolean> {
  const users = usersOf(instance);
  if (users) return users.length > 0;
  const secret = await api.getSecret(instance.uid, "users");
  // A field that is listed and cannot be read may hold anything.
  return secret === undefined ? instance.vaultFields.includes("users") : JSON.stringify(secret).includes("password");
}

/** Looks inside the wrappers first, since a user may be called "data", and a wrapper "password". */
export function passwordIn(reply: unknown, user: string): string | undefined {
  const secret = structured(reply);
  if (!isJson(secret)) return undefined;
  const inner = Object.keys(secret).length === 1 ? Object.values(secret) : WRAPPERS.map((key) => secret[key]);
  const own = valueAt(secret, [user, "password"]);
  return (
    inner.map((value) => passwordIn(value, user)).find(Boolean) ?? (typeof own === "string" && own ? own : undefined)
  );
}

export async function readSecrets(api: NubesApi, instance: Instance): Promise<Json> {
  const read = async (field: string): Promise<[string, unknown]> => [
    field,
    unwrap(await api.getSecret(instance.uid, field), field),
  ];
  return Object.fromEntries(await Promise.all(instance.vaultFields.map(read)));
}

export function unwrap(reply: unknown, field: string): unknown {
  const secret = structured(reply);
  if (!isJson(secret) || (field === "users" && isMapOfLogins(secret))) return secret;
  const keys = Object.keys(secret);
  const isAlone = (key: string): boolean => keys.every((other) => other === key || METADATA.test(other));
  // Beside a user's name, say, a password is a part of the secret and not its wrapper.
  const wrapper = WRAPPERS.find((key) => key in secret && (isAlone(key) || !/password|token/.test(key)));
  const [lone] = keys.length === 1 ? keys : [];
  const key =
    wrapper ?? (lone && (sameName(lone, field) || field === "users" || !isJson(secret[lone])) ? lone : undefined);
  return key ? unwrap(secret[key], field) : secret;
}

function isMapOfLogins(secret: Json): boolean {
  const isLogin = (entry: unknown): boolean => isJson(entry) && !Object.values(entry).map(structured).some(isJson);
  return Object.values(secret).every(isLogin);
}
