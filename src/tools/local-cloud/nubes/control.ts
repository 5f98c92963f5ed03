import { DEFAULT_SUBJECT } from "../base/tokens";
import type { Role } from "../postgres";
import { DEFAULT_REALM } from "./catalogue/postgres";
import { NO_UUID, ServiceId } from "./catalogue/types";
import { postedValues, type Instance, type Params, type Status } from "./state/model";
import type { Services } from "./services";
import { serverOf } from "./services/postgres";
import { setDisk } from "./services/postgres-settings";
import type { Store } from "./state/store";
import { asText, settle } from "./state/values";

interface Seed {
  name: string;
  /** @default 90, PostgreSQL */
  serviceId?: number;
  descr?: string;
  /** The account. */
  sub?: string;
  /** Create parameters by code, unchecked. A group may be partial. */
  params?: Params;
  /** Roles by name. */
  users?: Record<string, Role>;
  /** Owners by name. */
  databases?: Record<string, string>;
  /** The parameters of a `modify` that it has had since. */
  modified?: Params;
  suspended?: boolean;
  /** It dates from the flat catalogue and still reports such parameters, whichever catalogue is served. */
  flat?: boolean;
  /** Parameters that it does not report, such as a group that is newer than it is. */
  without?: string[];
}

/** An instance as it really is, whatever the API is told to show. */
interface Held {
  uid: string;
  sub: string;
  serviceId: number;
  name: string;
  descr: string;
  status: Status;
  params: Params;
  port?: number;
  users: Record<string, { role: string; password?: string; ghost: boolean }>;
  databases: Record<string, { owner: string; ghost: boolean }>;
  /** Drafts too, oldest first. */
  operations: { uid: string; name: string; values: Record<string, string>; submitted: boolean; error?: string }[];
}

/** What a seed gets for the parameters that have no default, in either shape of the catalogue. */
const SEED_PARAMS: Params = {
  startupConfiguration: { resourceRealm: DEFAULT_REALM },
  accessConfiguration: { masterIpSpace: "no-needed", slaveIpSpace: "no-needed" },
  resourceCPU: 500,
  resourceMemory: 512,
  resourceDisk: 10,
  s3Uid: NO_UUID,
};

/** Lets a test do what happens to an account behind a client's back, and see what is really there. */
export class NubesControl {
  constructor(
    private readonly store: Store,
    private readonly services: Services,
  ) {}

  /** Makes an instance at once, as another tool would have left it: no operation, lock or check of names. */
  async seed(seed: Seed): Promise<Held> {
    const { name, serviceId = ServiceId.postgres, descr = "", sub = DEFAULT_SUBJECT } = seed;
    const instance = this.store.addInstance(sub, serviceId, name, descr);
    const { operations, realms } = seed.flat ? this.store.services("flat")[0]! : this.store.service(serviceId);
    const create = operations.find((spec) => spec.name === "create")!;

    const defaults: Params = { ...SEED_PARAMS, resourceRealm: realms[0] ?? "", displayName: name, vmName: name };
    const values = Object.entries({ ...defaults, ...seed.params }).map(([code, value]) => {
      const base = defaults[code];
      return [code, asText(base instanceof Object ? { ...base, ...(value as Params) } : value)];
    });
    await this.apply(instance, "create", settle(create, create, Object.fromEntries(values)));
    if (seed.modified) await this.apply(instance, "modify", seed.modified);
    for (const code of seed.without ?? []) delete instance.params[code];
    for (const [user, role] of Object.entries(seed.users ?? {})) await this.seedUser(instance.uid, user, role);
    for (const [db, owner] of Object.entries(seed.databases ?? {})) await this.seedDatabase(instance.uid, db, owner);
    if (seed.suspended) await this.apply(instance, "suspend", {});
    return held(instance);
  }

  async seedUser(uid: string, username: string, role: Role = "ddl_user"): Promise<void> {
    const instance = this.find(uid);
    await this.apply(instance, "create_user", { username, role });
    [...instance.users.values()].at(-1)!.secretAt = 0;
  }

  seedDatabase(uid: string, dbName: string, dbOwner: string): Promise<void> {
    return this.apply(this.find(uid), "create_database", { dbName, dbOwner });
  }

  /** As autoscale does. */
  growDisk(uid: string, gigabytes: number): void {
    setDisk(this.find(uid).params, gigabytes);
  }

  /** As if it had been suspended this much earlier. */
  ageSuspension(uid: string, days: number): void {
    this.find(uid).suspendedAt = Date.now() - days * 24 * 3600_000;
  }

  /** As if it had been created this much earlier, which runs a storage's trial out. */
  ageInstance(uid: string, days: number): void {
    this.find(uid).createdAt -= days * 24 * 3600_000;
  }

  /** Leaves no tombstone: the instance answers 404 and its name is free. */
  async purge(uid: string): Promise<void> {
    const instance = this.find(uid);
    this.store.forget(instance);
    await instance.server?.remove();
  }

  /** False once a `delete` has taken the backup bucket with it. */
  backupsSurvived(uid: string): boolean {
    return !this.find(uid).backupsDeleted;
  }

  /** Every account's instances, shells and tombstones included. */
  held(): Held[] {
    return [...this.store.instances.values()].map(held);
  }

  /** A superuser's URL for `psql` or `pg`, which works on a suspended instance too. */
  adminUrl(uid: string, database?: string): string {
    return serverOf(this.find(uid)).adminUrl(database);
  }

  private async apply(instance: Instance, operation: string, params: Params): Promise<void> {
    const commit = await this.services.perform(operation, { instance, params, halfway: false });
    commit();
  }

  private find(uid: string): Instance {
    const instance = this.store.instances.get(uid.toLowerCase());
    if (!instance) throw new Error(`The local cloud has no instance ${uid}.`);
    return instance;
  }
}

function held(instance: Instance): Held {
  const { uid, account: sub, serviceId, name, descr, status, params, server } = instance;
  const users = [...instance.users].map(([user, { role, secret, ghost }]) => [
    user,
    { role, password: secret.password, ghost },
  ]);
  return structuredClone({
    ...{ uid, sub, serviceId, name, descr, status, params, port: server?.port },
    users: Object.fromEntries(users),
    databases: Object.fromEntries(instance.databases),
    operations: instance.operations.map((operation) => ({
      uid: operation.uid,
      name: operation.spec.name,
      values: postedValues(operation),
      submitted: operation.job !== undefined,
      error: operation.job?.end?.error,
    })),
  });
}
