import { Client } from "pg";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { type PostgresServer, PostgresServers } from "../../../../src/tools/local-cloud/postgres";
import { migrate, type MigrateOptions } from "../../../../src/pod/tasks/migrations/migrate";
import { archiveOf, folder } from "../../../artifact/folders";

const servers = new PostgresServers();
export let server: PostgresServer;
let password: string;
let databases = 0;

beforeAll(async () => {
  server = await servers.start("tls");
  password = await server.createUser("app", "ddl_user");
});
afterAll(() => servers.stop());

export const first = { "1_init.sql": "CREATE TABLE log (\n  id serial, entry text\n);" };
export const logs = (entry: string) => `INSERT INTO log (entry) VALUES ('${entry}');`;
export const entries = "SELECT entry FROM log ORDER BY id";

export const urlOf = (name: string) =>
  `postgresql://app:${encodeURIComponent(password)}@127.0.0.1:${server.port}/${name}?sslmode=no-verify`;

type Options = Partial<MigrateOptions> & { timeoutSec?: number };

/** Packs a folder, and runs the runner on the archive in this process. */
export async function run(dir: string, { timeoutSec, ...options }: Options & { url: string }) {
  const unpacked = folder(await archiveOf(dir, { kind: "migrations", timeoutSec }));
  return migrate({ folder: unpacked, connectWithinMs: 0, lockWaitMs: 5000, log: () => {}, ...options });
}

export async function newDatabase() {
  const name = `db${++databases}`;
  await server.createDatabase(name, "app");
  const url = urlOf(name);
  const column = async (text: string, as = url) => {
    const client = new Client(as);
    await client.connect();
    const { rows } = await client.query({ text, rowMode: "array" }).finally(() => client.end());
    return rows?.flat();
  };
  return {
    name,
    url,
    column,
    ledger: () => column("SELECT name FROM public.sless_migrations WHERE version > 0 ORDER BY version"),
    tables: () => column("SELECT relname FROM pg_stat_user_tables WHERE relname <> 'sless_migrations' ORDER BY 1"),
    migrate: (files: Record<string, string>, options: Options = {}) => run(folder(files), { url, ...options }),
    /** A session that has run `sql`, and stays until it is ended or the test is. */
    async session(sql: string) {
      const client = new Client({ connectionString: url, application_name: "report" });
      await client.connect();
      onTestFinished(() => client.end());
      await client.query(sql);
      return client;
    },
  };
}
