// Fills an empty database from an archive. It ends up with all of it, masked, or with nothing.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Client, DatabaseError } from "pg";
import { Problem } from "../../../base/problem";
import { column } from "../../../pod/tasks/postgres/column";
import type { Variables } from "../pulumi";
import { type Archive, majorVersionAt } from "./archive";
import { FULL_NAME, OWN_RELATIONS, refreshViews, withoutTriggers } from "./catalogue";
import { type Contents, readContents } from "./contents";
import { howToGetVersion, majorVersionOf, start } from "./programs";
import type { Login, Way } from "./way";

const PROGRESS_MS = 5000;
/** From this version on pg_restore sets `transaction_timeout`, which earlier servers refuse. */
const SETS_TRANSACTION_TIMEOUT = 17;
const RESTORE = ["--single-transaction", "--exit-on-error", "--no-password", "--dbname=postgresql://"];
/** What belongs to the source's server, and not to its data. */
const LEFT_OUT = ["owner", "acl", "tablespaces", "publications", "subscriptions", "security-labels"];

export interface Copy {
  archive: Archive;
  way: Way;
  /** The owner of the empty database. */
  login: Login;
  /** SQL that changes the rows before anything may use them. */
  mask?: string;
  /** For PostgreSQL's programs. */
  env: Variables;
  progress(bytes: number): void;
}

/** Returns the archive's size. */
export async function copyInto(copy: Copy): Promise<number> {
  const { archive, way, login, env } = copy;
  const existing = await way.withClient(login, (client) => checkTarget(client, env));
  const source = archive.read(existing);
  const chunks = source.bytes[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
  try {
    const contents = await readContents(chunks, existing, env);
    await way.withClient(login, (client) => createMissingRoles(client, contents.roles));
    const size = await restore(copy, contents, chunks, existing);
    await source.ended;
    await way.withClient(login, (client) => finish(client, contents, copy.mask));
    return size;
  } catch (error) {
    // If the source broke first, that is the cause of all else.
    const cause = source.bytes.readableEnded ? await source.ended.catch((failure: unknown) => failure) : undefined;
    // The restore may have committed. If this fails too, the next copy finds tables, and refuses.
    await way.withClient(login, (client) => client.query("DROP OWNED BY CURRENT_USER CASCADE")).catch(() => {});
    throw cause ?? error;
  } finally {
    source.stop();
    source.bytes.destroy();
  }
}

/** Returns the schemas, other than public, that it has from the start. */
async function checkTarget(client: Client, env: Variables): Promise<string[]> {
  const [ours, server] = [await majorVersionOf("pg_restore", env), await majorVersionAt(client)];
  if (ours >= SETS_TRANSACTION_TIMEOUT && server < SETS_TRANSACTION_TIMEOUT) {
    throw new Problem(
      `it is on PostgreSQL ${server}, which the pg_restore on PATH, of version ${ours}, cannot write to.`,
      {
        next: howToGetVersion(server),
      },
    );
  }
  const [table] = await column(client, `SELECT ${FULL_NAME} FROM ${OWN_RELATIONS} LIMIT 1`);
  if (table) {
    throw new Problem(`it is not empty: it has ${table}, perhaps from a copy that was interrupted.`, {
      next: "Nothing was changed. Start anew, with `pulumi-sless env down`, or with `dev --persist --reset`.",
    });
  }
  return column(
    client,
    "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('public', 'information_schema')",
  );
}

async function createMissingRoles(client: Client, roles: string[]): Promise<void> {
  const missing = await column(client, "SELECT unnest($1::name[]) EXCEPT SELECT rolname FROM pg_roles", roles);
  for (const name of missing) await client.query(`CREATE ROLE ${client.escapeIdentifier(name)} NOLOGIN`);
}

async function restore(
  copy: Copy,
  { head, list }: Contents,
  rest: AsyncIterator<Buffer>,
  existing: string[],
): Promise<number> {
  const dir = mkdtempSync(join(tmpdir(), "sless-copy-"));
  writeFileSync(join(dir, "list"), list);
  const choice = [`--use-list=${join(dir, "list")}`, ...existing.map((name) => `--exclude-schema=${name}`)];
  const args = [...RESTORE, ...LEFT_OUT.map((what) => `--no-${what}`), ...choice];
  const writer = start("pg_restore", args, copy.way.variables(copy.login, copy.env));
  let size = head.length;
  const progress = setInterval(() => copy.progress(size), PROGRESS_MS);
  async function* all(): AsyncGenerator<Buffer> {
    yield head;
    for (let next; !(next = await rest.next()).done; size += next.value.length) yield next.value;
  }
  try {
    // An archive that is cut short is an error to pg_restore, which then commits nothing.
    await Promise.all([pipeline(all, writer.stdin).catch(() => {}), writer.ended]);
    while (!(await rest.next()).done);
    return size;
  } finally {
    clearInterval(progress);
    rmSync(dir, { recursive: true });
  }
}

async function finish(client: Client, { revokes }: Contents, mask?: string): Promise<void> {
  await client.query(["BEGIN", "SET LOCAL row_security TO off", ...revokes].join(";"));
  if (mask !== undefined) {
    // A trigger could keep the old values in a table of its own, and a view has them until it is refreshed.
    await withoutTriggers(client, () => client.query(mask)).catch(({ message, hint }: DatabaseError) => {
      throw new Problem("its mask failed.", { said: [message, hint].filter(Boolean).join("\n") });
    });
    await refreshViews(
      client,
      await column(client, `SELECT ${FULL_NAME} FROM ${OWN_RELATIONS} AND relkind = 'm' AND relispopulated`),
    );
  }
  await client.query("COMMIT; SET client_min_messages TO error; ANALYZE");
}
