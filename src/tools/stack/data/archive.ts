// A database's contents in pg_dump's custom format: from a file, or straight from a server.
import { createReadStream, readSync, openSync, closeSync } from "node:fs";
import type { Readable } from "node:stream";
import type { Client } from "pg";
import { Problem } from "../../../base/problem";
import type { Variables } from "../pulumi";
import { howToGetVersion, majorVersionOf, outputOf, start } from "./programs";
import type { Login, Way } from "./way";

export interface Archive {
  /** For messages. */
  shown: string;
  /** `skipped` are schemas that the reader will not take. */
  read(skipped: string[]): { bytes: Readable; ended: Promise<void>; stop(): void };
}

const SIGNATURE = "PGDMP";

export async function archiveInFile(path: string, env: Variables): Promise<Archive> {
  const [file, first] = [openSync(path, "r"), Buffer.alloc(SIGNATURE.length)];
  readSync(file, first);
  closeSync(file);
  if (first.toString() !== SIGNATURE) {
    throw new Problem(`"${path}" is not a dump in pg_dump's custom format.`, {
      next: "Make it with `pg_dump -Fc`. A dump in plain SQL names its owner, and nothing shows if it was cut short.",
    });
  }
  // It refuses a file that a later pg_dump has made.
  await outputOf("pg_restore", ["--list", "--", path], env);
  return {
    shown: `"${path}"`,
    read() {
      const bytes = createReadStream(path);
      return { bytes, ended: Promise.resolve(), stop: () => bytes.destroy() };
    },
  };
}

/** pg_dump reads in one read-only transaction, and so from one snapshot. */
export async function archiveOfServer(shown: string, way: Way, login: Login, env: Variables): Promise<Archive> {
  const [ours, server] = [await majorVersionOf("pg_dump", env), await way.withClient(login, majorVersionAt)];
  if (ours < server) {
    throw new Problem(
      `${shown} is on PostgreSQL ${server}, which the pg_dump on PATH, of version ${ours}, cannot read.`,
      {
        next: howToGetVersion(server),
      },
    );
  }
  return {
    shown,
    read(skipped) {
      const exclusions = skipped.map((name) => `--exclude-schema="${name.replaceAll('"', '""')}"`);
      const args = ["--format=custom", "--compress=0", "--no-password", ...exclusions];
      const { stdout, ...dump } = start("pg_dump", args, way.variables(login, env));
      return { bytes: stdout, ...dump };
    },
  };
}

export async function majorVersionAt(client: Client): Promise<number> {
  const { rows } = await client.query<{ server_version_num: string }>("SHOW server_version_num");
  return Math.floor(Number(rows[0]!.server_version_num) / 10_000);
}
