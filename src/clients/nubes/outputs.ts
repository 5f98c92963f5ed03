// What an instance reports in `state.out`. The shapes are unconfirmed, so each reader takes several.
import { SYSTEM_DATABASES } from "./assumptions";
import { valueAt } from "./params";
import { type Instance, isJson, type Json, sameName, structured } from "./wire";

const POSTGRES_PORT = 5432;

export interface Address {
  host?: string;
  port: number;
  externalHost?: string;
}

export interface User {
  name: string;
  role?: string;
}

export interface Database {
  name: string;
  owner?: string;
}

export function addressOf({ out, params }: Instance): Address {
  const master = (key: string): unknown => valueAt(out, [key, "master"]);
  const host = hostIn(out.internalMaster) ?? hostIn(master("internalConnect"));
  const realm = valueAt(params, ["startupConfiguration", "resourceRealm"]) ?? valueAt(params, ["resourceRealm"]);
  return {
    host: host?.endsWith(".svc.") ? host + String(realm ?? "cluster.local") : host,
    // Only the local cloud reports a port.
    port: Number(out.port) || POSTGRES_PORT,
    externalHost: hostIn(out.externalMaster) ?? hostIn(master("externalConnect")),
  };
}

function hostIn(value: unknown): string | undefined {
  return isJson(value) ? (hostIn(value.master) ?? hostIn(value.fqdn) ?? hostIn(value.ip)) : textOf(value);
}

/** Undefined when the instance does not tell. */
export function usersOf(instance: Instance): User[] | undefined {
  return entries(instance.out.users, "username")?.map(([name, entry]) => ({ name, role: textOf(entry.role) }));
}

/** Undefined when the instance does not tell. */
export function databasesOf(instance: Instance): Database[] | undefined {
  return entries(instance.out.databases, "dbName")
    ?.filter(([name]) => !SYSTEM_DATABASES.includes(name))
    .map(([name, entry]) => ({ name, owner: textOf(entry.dbOwner ?? entry.owner) }));
}

/** Nubes may change the case of a name. */
export function named<T extends { name: string }>(items: T[] | undefined, name: string): T | undefined {
  return items?.find((item) => item.name === name) ?? items?.find((item) => sameName(item.name, name));
}

function entries(text: unknown, nameKey: string): [string, Json][] | undefined {
  const value = structured(text);
  if (isJson(value)) return Object.entries(value).map(([name, entry]) => [name, isJson(entry) ? entry : {}]);
  if (!Array.isArray(value)) return undefined;
  return value.map((entry) => (isJson(entry) ? [String(entry[nameKey] ?? entry.name), entry] : [String(entry), {}]));
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
