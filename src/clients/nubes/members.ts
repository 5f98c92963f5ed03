// The users and databases of a PostgreSQL instance. They have no ids, only names.
import { Problem } from "../../base/problem";
import type { NubesApi } from "./api";
import { TEXTS, WAITS } from "./assumptions";
import { type Change, change, ChangeFailed } from "./change";
import { mustGetInstance } from "./instances";
import { runOperation } from "./operation";
import { type Database, databasesOf, named, type User, usersOf } from "./outputs";
import { readPassword } from "./vault";
import { fill } from "./form";
import type { Instance, Json, Operation } from "./wire";

export interface Login extends User {
  password: string;
}

/** `existed` is set when no operation of this step can have made it: somebody did after we looked. */
export type Created<T> = T & { existed: boolean };

const isDuplicate = (operation?: Operation): boolean => TEXTS.duplicate.test(operation?.errorLog ?? "");
/** Never back-filled from the instance's own parameters, which may share a code. */
const only =
  (values: Json): Change<unknown>["values"] =>
  () =>
  (form) =>
    fill(form, [values]);

export async function createUser(api: NubesApi, instance: Instance, wanted: Required<User>): Promise<Created<Login>> {
  try {
    return await createMember(api, instance, "user", {
      operation: "create_user",
      values: only({ username: wanted.name, role: wanted.role, mtlsAccess: false }),
      async effect(now, last) {
        const users = usersOf(now);
        const user = users ? named(users, wanted.name) : wanted;
        if (!user) return undefined;
        // Listed before any operation of ours, it has just been made by one that a killed run started.
        const isMade = last ? last.phase === "succeeded" : users !== undefined;
        const password = await (isMade ? awaitPassword : readPassword)(api, now, user.name);
        return password ? { ...user, password } : undefined;
      },
    });
  } catch (error) {
    if (!(error instanceof ChangeFailed && TEXTS.secretNotCreated.test(error.errorLog))) throw error;
    const suspect =
      wanted.role === "app_user" ? 'The role "app_user" has been seen to fail this way: try "ddl_user". ' : "";
    throw error.advise(`Nubes could not store the password. ${suspect}The next \`pulumi up\` tries again.`);
  }
}

/** The vault's entry lands after the operation has reported success. */
export function awaitPassword(api: NubesApi, instance: Instance, user: string): Promise<string | undefined> {
  return api.deadline.within(WAITS.vaultMs, `the password of "${user}"`, () => readPassword(api, instance, user));
}

export function createDatabase(
  api: NubesApi,
  instance: Instance,
  wanted: Required<Database>,
): Promise<Created<Database>> {
  return createMember(api, instance, "database", {
    operation: "create_database",
    values: only({ dbName: wanted.name, dbOwner: wanted.owner }),
    effect(now, last) {
      const databases = databasesOf(now);
      const trusted = last?.phase === "succeeded" || isDuplicate(last) ? wanted : undefined;
      return databases ? named(databases, wanted.name) : trusted;
    },
  });
}

/** A half-created member is one that Nubes calls a duplicate and does not list. `reconcile` may bring it back, or clear it. */
async function createMember<T extends object>(
  api: NubesApi,
  instance: Instance,
  noun: string,
  member: Change<T>,
): Promise<Created<T>> {
  let existed = true;
  const plan: Change<Created<T>> = {
    ...member,
    ifGone: undefined,
    async effect(now, last) {
      if (last && last.phase !== "not submitted" && !isDuplicate(last)) existed = false;
      const found = await member.effect(now, last);
      return found && { ...found, existed };
    },
  };
  const isHalfCreated = (error: unknown): error is ChangeFailed =>
    error instanceof ChangeFailed && TEXTS.duplicate.test(error.errorLog);
  try {
    return await change(api, instance, plan);
  } catch (error) {
    if (!isHalfCreated(error)) throw error;
  }
  if (instance.operations.reconcile) await runOperation(api, instance, "reconcile");
  try {
    const reconciled = await mustGetInstance(api, instance.uid);
    return (await plan.effect(reconciled)) ?? (await change(api, reconciled, plan));
  } catch (error) {
    throw isHalfCreated(error) ? halfCreated(noun, error.said) : error;
  }
}

export function halfCreated(noun: string, said?: string): Problem {
  return new Problem(`the ${noun} is half-created: Nubes holds its name, but has no usable ${noun} of that name.`, {
    said,
    next: `Give it another name, or ask Nubes support to remove it. The instance and its data are unharmed.`,
  });
}

export function deleteUser(api: NubesApi, instance: Instance, name: string): Promise<void> {
  return deleteMember(api, instance, "delete_user", { username: name }, (now) =>
    usersOf(now)?.some((user) => user.name === name),
  );
}

export function deleteDatabase(api: NubesApi, instance: Instance, name: string): Promise<void> {
  const isListed = (now: Instance): boolean | undefined => databasesOf(now)?.some((database) => database.name === name);
  return deleteMember(api, instance, "delete_database", { dbName: name }, isListed);
}

async function deleteMember(
  api: NubesApi,
  instance: Instance,
  operation: string,
  values: Json,
  isListed: (instance: Instance) => boolean | undefined,
): Promise<void> {
  await change(api, instance, {
    operation,
    values: only(values),
    ifGone: true,
    effect(now, last) {
      const errorLog = last?.errorLog ?? "";
      // A rollback can take it off the list and leave it in the cluster.
      if (TEXTS.rolledBack.test(errorLog)) return undefined;
      const wentWell = last?.phase === "succeeded" || (TEXTS.missing.test(errorLog) && !TEXTS.passing.test(errorLog));
      return (isListed(now) ?? !wentWell) ? undefined : true;
    },
  });
}
