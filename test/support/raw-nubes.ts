import { decodeHTML } from "entities";
import { Client } from "pg";
import type { LocalCloud } from "../../src/tools/local-cloud";
import { until } from "./until";

export const POSTGRES = 90;
export const S3 = 12;
export const BUCKET = 13;
export const VM = 27;
export const [ORG, VDC, VAPP, DIRECTOR_VM, PGADMIN, ZONE, CLUSTER, RELAY] = [19, 21, 26, 28, 96, 109, 150, 901];

interface RawReply {
  status: number;
  /** Parsed if it is JSON, otherwise the text. */
  body: any;
  /** The lower-case id in `Location`. */
  uid?: string;
  headers: Headers;
}

type Values = Record<string, unknown>;
type Env = { NUBES_ENDPOINT: string; NUBES_TOKEN: string; NUBES_REALM?: string };

/** A plain client that shares no code with the product's. It waits out the lock, and retries nothing else. */
export class RawNubes {
  constructor(
    private readonly env: Env,
    private readonly token = env.NUBES_TOKEN,
  ) {}

  async request(method: string, path: string, body?: unknown, headers = {}): Promise<RawReply> {
    const response = await fetch(this.env.NUBES_ENDPOINT + path, {
      method,
      headers: { authorization: `Bearer ${this.token}`, "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      body: await (isJson ? response.json() : response.text()),
      uid: response.headers.get("location")?.slice(2).toLowerCase(),
      headers: response.headers,
    };
  }

  get = (path: string) => this.request("GET", path);
  post = (path: string, body: unknown = {}) => this.request("POST", path, body);

  /** Every row of every page. */
  async list(query: Record<string, string> = {}): Promise<any[]> {
    const rows = [];
    for (let page = 1; ; page++) {
      const { body } = ok(await this.get(`/instances?${new URLSearchParams({ ...query, page: String(page) })}`));
      rows.push(...body.results);
      if (rows.length >= body.total) return rows;
    }
  }

  async instance(uid: string) {
    return ok(await this.get(`/instances/${uid}`)).body.instance;
  }

  async out(uid: string) {
    return (await this.instance(uid)).state.out;
  }

  /** The `users` secret as sent, or undefined while there is none. */
  async vault(uid: string) {
    const reply = await this.get(`/instances/${uid}/vault/users`);
    return reply.status === 404 ? undefined : ok(reply).body;
  }

  /** Waits for it to reach the vault. */
  password(uid: string, user: string): Promise<string> {
    return until(async () => (await this.vault(uid))?.[user]?.password);
  }

  async operation(uid: string) {
    return ok(await this.get(`/instanceOperations/${uid}`)).body.instanceOperation;
  }

  /** An instance that is `not created` yet. */
  async shell(serviceId: number, displayName: string, descr = ""): Promise<string> {
    return ok(await this.post("/instances", { serviceId, displayName, descr })).uid!;
  }

  async draft(
    instanceUid: string,
    operation: string,
    values: Values = {},
    validate = Object.keys(values).length > 0,
  ): Promise<string> {
    const draft = ok(await this.post("/instanceOperations", { instanceUid, operation })).uid!;
    for (const [code, value] of Object.entries(values)) ok(await this.setValue(draft, code, value));
    if (validate) await this.get(`/instanceOperations/${draft}/validate-cfs`);
    return draft;
  }

  async setValue(draft: string, code: string, value: unknown): Promise<RawReply> {
    const { cfsParams } = await this.operation(draft);
    const param = cfsParams.find((one) => one.svcOperationCfsParam === code);
    if (!param) throw new Error(`The operation has no parameter ${code}`);
    return this.post("/instanceOperationCfsParams", {
      instanceOperationUid: draft,
      svcOperationCfsParamId: param.svcOperationCfsParamId,
      paramValue: typeof value === "string" ? value : JSON.stringify(value),
    });
  }

  /** One `run`, whatever it answers. */
  submit = (draft: string) => this.post(`/instanceOperations/${draft}/run`);

  /** The first answer to `run` that is not the lock's. */
  submitUnlocked(draft: string): Promise<RawReply> {
    return until(
      () => this.submit(draft),
      ({ status }) => status !== 422,
    );
  }

  /** The operation once it has a verdict, with its `errorLog` decoded. */
  async finished(uid: string) {
    const operation = await until(
      () => this.operation(uid),
      ({ isSuccessful }) => isSuccessful !== null,
    );
    return { ...operation, errorLog: operation.errorLog && decodeHTML(operation.errorLog) };
  }

  /** Runs an operation by codes and returns it finished, whatever its verdict. */
  async attempt(instance: string, operation: string, values: Values = {}) {
    const draft = await this.draft(instance, operation, values, operation === "delete" || undefined);
    ok(await this.submitUnlocked(draft));
    return this.finished(draft);
  }

  /** As `attempt`, but it must succeed. */
  async run(instance: string, operation: string, values: Values = {}) {
    const finished = await this.attempt(instance, operation, values);
    if (!finished.isSuccessful) throw new Error(`${operation} failed: ${finished.errorLog}`);
    return finished;
  }

  async create(serviceId: number, name: string, values: Values): Promise<string> {
    const uid = await this.shell(serviceId, name);
    await this.run(uid, "create", values);
    return uid;
  }

  createVm = (name: string) => this.create(VM, name, vmValues(name));

  /** `changes` go by code, of a parameter or of a group's member, in whichever catalogue is served. */
  async createPostgres(name: string, changes: Values = {}): Promise<string> {
    return this.create(POSTGRES, name, await this.postgresValues(changes));
  }

  /** All values of a PostgreSQL `create`. */
  async postgresValues(changes: Values = {}): Promise<Values> {
    const given = {
      ...{ resourceRealm: this.env.NUBES_REALM, masterIpSpace: "no-needed", slaveIpSpace: "no-needed" },
      ...{ resourceCPU: 500, resourceMemory: 512, resourceDisk: 10, s3Uid: "00000000-0000-0000-0000-000000000000" },
      ...changes,
    };
    const { cfsParams } = ok(await this.get("/instanceOperations/default/19")).body.svcOperation;
    const isGrouped = cfsParams.some((param) => param.dataDescriptor);
    const fill = (fields: [string, any][]) =>
      Object.fromEntries(
        fields
          .filter(([code, field]) => field.isRequired || isGrouped || code in given)
          .map(([code, { dataDescriptor, defaultValue }]) => [
            code,
            given[code] ?? (dataDescriptor ? fill(Object.entries(dataDescriptor)) : defaultValue),
          ]),
      );
    return fill(cfsParams.map((param) => [param.svcOperationCfsParam, param]));
  }

  async createUser(uid: string, name: string, role?: string) {
    const { mtlsAccess, ...values } = userValues(name, role);
    const { cfsParams } = ok(await this.get("/instanceOperations/default/241")).body.svcOperation;
    const offered = cfsParams.some((param) => param.svcOperationCfsParam === "mtlsAccess");
    return this.run(uid, "create_user", offered ? { ...values, mtlsAccess } : values);
  }

  createDatabase = (uid: string, dbName: string, dbOwner: string) =>
    this.run(uid, "create_database", { dbName, dbOwner });

  /** Logs in with the vault's password, over TLS unless told otherwise, and returns the rows. */
  async query(uid: string, login: Login, sql: string, values?: unknown[]): Promise<any[]> {
    const { user, database = "postgres", tls = true, password = await this.password(uid, user) } = login;
    const { port } = await this.out(uid);
    const ssl = tls && { rejectUnauthorized: false };
    const client = new Client({ host: "127.0.0.1", port, user, password, database, ssl });
    try {
      await client.connect();
      return [await client.query(sql, values)].flat().at(-1)!.rows;
    } finally {
      await client.end();
    }
  }
}

interface Login {
  user: string;
  database?: string;
  password?: string;
  tls?: boolean;
}

export const vmValues = (vmName: string) => ({ vmName, cpu: 1, memory: 1024, image: "ubuntu-24.04" });

export const userValues = (username: string, role = "ddl_user") => ({ username, role, mtlsAccess: false });

function ok(reply: RawReply): RawReply {
  if (reply.status >= 300) throw new Error(`Nubes answered ${reply.status}: ${JSON.stringify(reply.body)}`);
  return reply;
}

/** What a cloud holds, but for the account's storage for backups, which comes with the first PostgreSQL instance. */
export const instancesOf = ({ control }: LocalCloud) =>
  control.nubes.held().filter(({ name }) => name !== "pulumi-sless-backups");
