import { type Access, newPassword, type PostgresServer, type PostgresServers, type Role } from "../../postgres";
import type { Instance, Params } from "../state/model";
import type { Store } from "../state/store";
import { checkFree, existing, lifecycle, nothing, setUser, type Action, type Behaviour } from "./behaviour";
import { postgresOut } from "./postgres-out";
import { readSettings } from "./postgres-settings";
import { requireBackupStorage } from "./s3";

const RESERVED = ["admin", "postgres", "standby"];

export function postgresBehaviour(store: Store, servers: PostgresServers): Behaviour {
  return {
    actions: { ...instanceActions(store, servers), ...userActions(store), ...databaseActions(store) },
    out: (instance) => postgresOut(store, instance),
  };
}

export function serverOf({ server, name, status }: Instance): PostgresServer {
  if (!server) throw new Error(`Instance "${name}" (${status}) has no PostgreSQL server.`);
  return server;
}

function instanceActions(store: Store, servers: PostgresServers): Record<string, Action> {
  return {
    async create(work) {
      requireBackupStorage(store, readSettings(work.params).backupStorage, work.instance);
      await startServer(store, servers, work.instance, accessFor(work.params));
      return lifecycle.create(work);
    },
    async modify(work) {
      const [from, to] = [readSettings(work.instance.params).disk, readSettings(work.params).disk];
      if (to < from) throw new Error(`Размер диска нельзя уменьшить: ${from} > ${to}`);
      const { backupStorage } = readSettings(work.params);
      if (backupStorage !== readSettings(work.instance.params).backupStorage) {
        requireBackupStorage(store, backupStorage, work.instance);
      }
      await serverOf(work.instance).allow(accessFor(work.params));
      return () => {
        // An instance that dates from the flat catalogue takes on the shape of the form.
        const { params } = work.instance;
        const regrouped = "resourceCPU" in params && !("resourceCPU" in work.params);
        if (regrouped) work.instance.params = { startupConfiguration: { resourceRealm: params.resourceRealm } };
        lifecycle.modify(work)();
      };
    },
    async suspend(work) {
      await serverOf(work.instance).allow("none");
      return lifecycle.suspend(work);
    },
    async resume(work) {
      await serverOf(work.instance).allow(accessFor(work.instance.params));
      return lifecycle.resume(work);
    },
    async delete(work) {
      await serverOf(work.instance).remove();
      work.instance.backupsDeleted = work.params.deleteS3Bucket === "true";
      return lifecycle.delete(work);
    },
    async restart({ instance }) {
      await serverOf(instance).disconnectUsers();
      return nothing;
    },
    async reconcile({ instance }) {
      await serverOf(instance).restorePasswords();
      const ghosts = [...instance.users.values(), ...instance.databases.values()].filter(({ ghost }) => ghost);
      if (ghosts.length === 0 || !store.dialect("reconcileCuresGhosts")) return nothing;
      return () => ghosts.forEach((one) => (one.ghost = false));
    },
    create_backup({ instance }) {
      requireBackupStorage(store, readSettings(instance.params).backupStorage, instance);
      return nothing;
    },
    recovery() {
      throw new Error("The local cloud keeps no backups to recover from");
    },
  };
}

async function startServer(
  store: Store,
  servers: PostgresServers,
  instance: Instance,
  access: Access,
  port?: number,
): Promise<void> {
  const dir = store.ctx.dev.home?.folder(`postgres-${instance.uid}`);
  instance.server = await servers.start(access, dir === undefined ? undefined : { dir, port });
  void keepPasswords(store, instance);
}

/** Starts the server of an instance from an earlier run, which may have been killed between its SQL and its record. */
export async function restoreServer(
  store: Store,
  servers: PostgresServers,
  instance: Instance,
  port: number,
): Promise<void> {
  await startServer(
    store,
    servers,
    instance,
    instance.status === "suspended" ? "none" : accessFor(instance.params),
    port,
  );
  const server = serverOf(instance);
  for (const [name, { role, secret }] of instance.users)
    await server.createUser(name, role as Role, false, secret.password, true);
  for (const name of instance.databases.keys()) if (!(await server.hasDatabase(name))) instance.databases.delete(name);
}

/** The operator holds each user to the password in the vault, at every sync. */
async function keepPasswords({ ctx, instances }: Store, instance: Instance): Promise<void> {
  while (instances.has(instance.uid) && instance.status !== "deleted") {
    await ctx.sleep(Math.max(100, ctx.duration("passwordSyncMs", instance.uid)));
    // The server may be removed at any moment.
    await instance.server?.restorePasswords().catch(() => {});
  }
}

function accessFor(params: Params): Access {
  const { sslRequired, mtls } = readSettings(params);
  if (mtls && mtls.type !== "off" && !sslRequired) throw new Error("mTLS требует sslRequired");
  if (mtls && Number(mtls.durationServer) > Number(mtls.durationCA)) throw new Error("durationServer > durationCA");
  return sslRequired ? "tls" : "any";
}

function storedName(store: Store, sent: unknown): string {
  return store.dialect("namesLowerCased", (lowers) => (lowers ? String(sent).toLowerCase() : String(sent)));
}

function userActions(store: Store): Record<string, Action> {
  return {
    async create_user({ instance, params, halfway }) {
      const name = storedName(store, params.username);
      if (RESERVED.includes(name.toLowerCase())) throw new Error(`Имя '${name}' зарезервировано`);
      checkFree(instance.users, name);
      const role = params.role as Role;
      // A lasting server may have it already, from a run that was killed before it had saved its record.
      const password = await serverOf(instance).createUser(
        name,
        role,
        store.dialect("rowRights"),
        newPassword(store.dialect("passwordsNeedEscaping")),
        store.ctx.dev.home !== undefined,
      );
      return () => {
        const secretAt = Date.now() + store.ctx.duration("vaultLagMs", instance.uid, `${instance.name} ${name}`);
        setUser(instance, name, { role, secret: { password }, secretAt, ghost: halfway });
      };
    },
    async delete_user({ instance, params, halfway }) {
      const name = storedName(store, params.username);
      const user = existing(instance.users, name);
      const owned = [...instance.databases].find(([, { owner }]) => owner === name);
      if (owned) throw new Error(`Пользователь '${name}' является владельцем базы данных '${owned[0]}'`);
      if (halfway) return () => setUser(instance, name, { ...user, ghost: true });
      await serverOf(instance).dropUser(name);
      return () => setUser(instance, name);
    },
  };
}

function databaseActions(store: Store): Record<string, Action> {
  return {
    async create_database({ instance, params, halfway }) {
      const [name, owner] = [storedName(store, params.dbName), storedName(store, params.dbOwner)];
      checkFree(instance.databases, name);
      if (instance.users.get(owner)?.ghost !== false) throw new Error(`Владелец '${owner}' не найден`);
      const isLeft = store.ctx.dev.home && (await serverOf(instance).hasDatabase(name));
      if (!isLeft) await serverOf(instance).createDatabase(name, owner);
      return () => instance.databases.set(name, { owner, ghost: halfway });
    },
    async delete_database({ instance, params, halfway }) {
      const name = storedName(store, params.dbName);
      const database = existing(instance.databases, name);
      if (halfway) return () => (database.ghost = true);
      await serverOf(instance).dropDatabase(name);
      return () => instance.databases.delete(name);
    },
  };
}
