// Turns what was found into resources that refer to each other.
import type { NubesApi } from "../../../clients/nubes/api";
import { SERVICES } from "../../../clients/nubes/assumptions";
import { formOf } from "../../../clients/nubes/catalogue";
import { mergeForms } from "../../../clients/nubes/form";
import { valueAt } from "../../../clients/nubes/params";
import { type Instance, isJson, type Json, sameName } from "../../../clients/nubes/wire";
import type { Found } from "./members";
import type { Notes } from "./notes";
import { type Declaration, Reference } from "./program";
import { bucketArguments, instanceParams, postgresArguments, type Skip } from "./settings";

const BUCKET_NAME = /^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$/;

/** In an order in which each comes after those that it refers to. */
export async function declareAll(api: () => NubesApi, found: Found[], notes: Notes): Promise<Declaration[]> {
  const pending = new Map<string, { one: Found; declaration: Declaration }>();
  for (const one of found.filter(({ isAdopted }) => isAdopted).sort(byServiceAndName)) {
    const skip: Skip = (setting, reason) => notes.skipSetting(`"${one.instance.name}"`, setting, reason);
    pending.set(one.instance.uid, { one, declaration: await declareInstance(api(), one.instance, skip) });
  }

  const ordered: Declaration[] = [];
  const declared = new Map<string, Declaration>();
  const add = (uid: string): void => {
    const { one, declaration } = pending.get(uid) ?? {};
    if (!one || !declaration) return;
    pending.delete(uid);
    declaration.args = withReferences(declaration.args) as Json;
    declared.set(uid, declaration);
    ordered.push(declaration, ...declareMembers(one, new Reference(declaration, "id")));
  };
  // An id stays text if its instance is not adopted, or if two refer to each other: it is then neither pending nor declared.
  const withReferences = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(withReferences);
    if (isJson(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withReferences(item)]));
    const uid = String(value).toLowerCase();
    add(uid);
    return declared.has(uid) ? new Reference(declared.get(uid)!, "id") : value;
  };
  for (const uid of pending.keys()) add(uid);

  for (const one of found.filter(({ isAdopted }) => !isAdopted)) {
    ordered.push(
      ...declareMembers(one, one.instance.uid).map((member, index) =>
        Object.assign(member, { startsGroup: index === 0 }),
      ),
    );
  }
  return ordered;
}

function byServiceAndName({ instance: a }: Found, { instance: b }: Found): number {
  return a.serviceId - b.serviceId || a.name.localeCompare(b.name, "en");
}

async function declareInstance(api: NubesApi, instance: Instance, skip: Skip): Promise<Declaration> {
  const { name, serviceId, params: live } = instance;
  const bucket = serviceId === SERVICES.bucket && (await declareBucket(api, instance));
  if (bucket) return bucket;

  const form = mergeForms(await formOf(api, instance, "create"), await formOf(api, instance, "modify"));
  const common = { name, adopt: true };
  const head = { names: [name], startsGroup: true };
  if (serviceId === SERVICES.postgres) {
    return { ...head, type: "Postgres", noun: "postgres", args: { ...common, ...postgresArguments(live, form, skip) } };
  }
  const params = instanceParams(live, form, skip);
  const args = { ...common, serviceId, params: Object.keys(params).length > 0 ? params : undefined };
  return { ...head, type: "Instance", noun: serviceId === SERVICES.s3 ? "storage" : "instance", args };
}

/** Undefined for one that `S3Bucket` would refuse, by its name or for want of its storage's URL. */
async function declareBucket(
  api: NubesApi,
  { name: instanceName, params }: Instance,
): Promise<Declaration | undefined> {
  const [name, storageId] = ["bucketName", "s3UserUid"].map((code) => String(valueAt(params, [code]) ?? "")) as [
    string,
    string,
  ];
  const storage = BUCKET_NAME.test(name) && storageId ? await api.getInstance(storageId) : undefined;
  if (!storage?.out.urlConnect) return undefined;
  const names = { name, instanceName: sameName(name, instanceName) ? undefined : instanceName };
  const args = { ...names, adopt: true, storageId: storage.uid, ...bucketArguments(params) };
  return { type: "S3Bucket", noun: "bucket", names: [name], args, startsGroup: true };
}

function declareMembers({ instance, users, databases }: Found, instanceId: Reference | string): Declaration[] {
  const member = (type: string, noun: string, name: string, args: Json): Declaration => ({
    type,
    noun,
    names: [name, `${instance.name}-${name}`],
    args: { instanceId, name, adopt: true, ...args },
  });
  const logins = users.map(({ name, role }) =>
    member("PostgresUser", "user", name, { role: role === "app_user" ? role : undefined }),
  );
  return [
    ...logins,
    ...databases.map(({ name, owner }) => {
      const login = logins[users.findIndex((user) => sameName(user.name, owner!))];
      return member("PostgresDatabase", "database", name, { owner: login ? new Reference(login, "name") : owner });
    }),
  ];
}
