import { cpSync, mkdtempSync, realpathSync, rmSync, chmodSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Client } from "pg";
import { afterAll, beforeAll } from "vitest";
import { type PostgresServer, PostgresServers } from "../../../../src/tools/local-cloud/postgres";
import { migrate } from "../../../../src/pod/tasks/migrations/migrate";
import { answer } from "../../../../src/pod/tasks/sql/main";
import type { Target } from "../../../../src/pod/protocol/sql";
import { archiveOf, folder } from "../../../artifact/folders";
import { root } from "../../../support/project";

export const clientOf = (target: Target) =>
  new Client({ ...target, ssl: { rejectUnauthorized: false } }).on("error", () => {});

/** The values of the last statement's rows. */
export async function ask(target: Target, text: string) {
  const client = clientOf(target);
  await client.connect();
  const replies = await client.query({ text, rowMode: "array" }).finally(() => client.end());
  return [replies].flat().at(-1)!.rows.flat();
}

/** Calls the runner in this process. */
export async function run(op: string, target: Target, request: object): Promise<any> {
  const reply = await answer({ op, target, ...request } as any);
  if ("error" in reply) throw new Error(reply.error);
  return reply.result;
}

export async function migrateWith({ user, password, port, database }: Target, files: Record<string, string>) {
  const url = `postgresql://${user}:${encodeURIComponent(password)}@127.0.0.1:${port}/${encodeURI(database)}?sslmode=no-verify`;
  const unpacked = folder(await archiveOf(folder(files), { kind: "migrations" }));
  await migrate({ folder: unpacked, url, connectWithinMs: 0, lockWaitMs: 5000, log: () => {} });
}

/** A login as the provider drives it, with a user for each version. */
export class TestLogin {
  private static count = 0;
  private readonly stem = `app${++TestLogin.count}`;
  readonly role = `${this.stem}v1`;
  readonly markers = ["ours"];
  version = 1;

  constructor(
    public owner: Target,
    public access: "read" | "write",
  ) {}

  as = (version = this.version): Target => ({
    ...this.owner,
    user: `${this.stem}v${version}`,
    password: `p'${version}`,
  });
  ask = (sql: string) => ask(this.as(), sql);

  /** Makes this version, or brings it up to date. */
  async up(version = this.version, more = {}) {
    const { role, access, markers } = this;
    const { user, password } = this.as(version);
    await run("login", this.owner, { role, user, password, access, markers, otherUsers: [this.as().user], ...more });
    this.version = version;
    return this;
  }

  drop(version = this.version, more = {}) {
    const { user, password } = this.as(version);
    return run("revoke", this.owner, {
      role: user,
      lastingRole: this.role,
      password,
      markers: this.markers,
      drainMs: 0,
      ...more,
    });
  }

  async rotate() {
    await this.up(this.version + 1);
    await this.drop(this.version - 1);
  }

  /** Makes the first version as release 0.2.0 did, but for the rights on sequences and on other schemas. */
  async makeAsReleased() {
    const rights = this.access === "read" ? "SELECT" : "SELECT, INSERT, UPDATE, DELETE";
    await ask(
      this.owner,
      `CREATE ROLE ${this.role} LOGIN PASSWORD 'p''1'; COMMENT ON ROLE ${this.role} IS 'ours'; GRANT ${this.role} TO CURRENT_USER;
      GRANT ${rights} ON ALL TABLES IN SCHEMA public TO ${this.role}; ALTER DEFAULT PRIVILEGES GRANT ${rights} ON TABLES TO ${this.role}`,
    );
    return this;
  }

  roles = () => ask(this.owner, `SELECT rolname FROM pg_roles WHERE rolname LIKE '${this.stem}v%' ORDER BY 1`);
}

/** Root runs PostgreSQL as `nobody`, who may have no way into the checkout. */
function programsOf17(scratch: string) {
  const link = join(root, ".tools/bin/postgres17");
  const bin = dirname(realpathSync(link));
  if (process.getuid!() !== 0 || !bin.startsWith(realpathSync(join(root, ".tools")))) return bin;
  const filter = (path: string) => !/\/(include|terminfo|man)$/.test(path);
  cpSync(dirname(bin), scratch, { recursive: true, verbatimSymlinks: true, filter });
  chmodSync(scratch, 0o755);
  return join(scratch, "bin");
}

/** For all servers, so that a database can move from one to another. */
let count = 0;

/** A server for the tests around this call. Returns a way to make a database, with an owner of its own. */
export function useServer(version: "the installed PostgreSQL" | "PostgreSQL 17") {
  const scratch = mkdtempSync(join(tmpdir(), "sless-test-"));
  let servers: PostgresServers;
  let server: PostgresServer;
  beforeAll(async () => {
    servers = new PostgresServers(version === "PostgreSQL 17" ? programsOf17(scratch) : undefined);
    server = await servers.start("tls");
  });
  afterAll(async () => {
    await servers?.stop();
    rmSync(scratch, { recursive: true, force: true });
  });

  return async (sql = "", role: "ddl_user" | "app_user" = "ddl_user") => {
    const [database, user] = [`База ${++count}"`, `Owner${count}`];
    const owner = {
      host: "127.0.0.1",
      port: server.port,
      database,
      user,
      password: await server.createUser(user, role),
    };
    await server.createDatabase(database, user);
    if (sql) await ask(owner, sql);
    return { owner, server, admin: { ...owner, user: "postgres", password: server.adminPassword } };
  };
}
