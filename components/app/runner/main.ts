// The handler of the function that `Migrations` deploys. scripts/build.mjs bundles it with its libraries into one file.
import { readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { Migration } from "../../../src/source";
import { migrate } from "./migrate";

export async function handle(): Promise<string> {
  try {
    const migrations = JSON.parse(readFileSync(join(__dirname, "migrations.json"), "utf8")) as Migration[];
    await migrate({
      url: process.env.MIGRATIONS_URL!,
      baseline: process.env.MIGRATIONS_BASELINE || undefined,
      migrations,
      connectWithinMs: 60_000,
      log: console.log,
    });
    return `The database is at ${migrations.at(-1)!.name}`;
  } catch (error) {
    writeSync(process.stderr.fd, `${(error as Error).message}\n`);
    // What the platform's runtime makes of a thrown error is not known; a pod that exits with 1 has surely failed.
    process.exit(1);
  }
}
