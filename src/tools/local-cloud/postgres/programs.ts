import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

/** The folder that holds both `postgres` and `initdb`, so that the two are of one version. */
export async function findPrograms(searchPath: string = process.env.PATH ?? ""): Promise<string> {
  const onPath = searchPath
    .split(path.delimiter)
    .map((folder) => path.join(folder, "postgres"))
    .filter((file) => existsSync(file))
    .map((link) => path.dirname(realpathSync(link)))
    .find(hasServer);
  if (onPath) return onPath;

  const configured = await promisify(execFile)("pg_config", ["--bindir"], { env: { PATH: searchPath } }).then(
    ({ stdout }) => stdout.trim(),
    () => undefined,
  );
  if (configured && hasServer(configured)) return configured;

  throw new Error(
    "The local cloud needs a PostgreSQL server, 14 or later, and found no `postgres` with `initdb` on PATH or by " +
      "`pg_config --bindir`. Install it (`apt install postgresql` or `brew install postgresql`), " +
      "or add its bin folder to PATH.",
  );
}

function hasServer(folder: string): boolean {
  return ["postgres", "initdb"].every((program) => existsSync(path.join(folder, program)));
}
