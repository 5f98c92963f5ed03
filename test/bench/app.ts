// The five-line app, in a folder of its own like the idle program's, so that both run under the same settings.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { root } from "../support/project";
import { openStack, type Stack } from "./setup";

const APP = join(root, "examples/app");
const paths = globSync(["index.ts", "*.json", "api/*.*", "migrations/**"], { cwd: APP });
export const appFiles = Object.fromEntries(paths.map((path) => [path, readFileSync(join(APP, path), "utf8")]));

export const appStack = (env: Record<string, string>) => openStack({ files: appFiles, stack: "bench", env });

/** What makes the app's folder one of `count` migrations. */
export function migrations(count: number): Record<string, string> {
  const added = Array.from({ length: count - 1 }, (_, i) => `${String(i + 1).padStart(4, "0")}_more`);
  const entries = ["0000_notes", ...added].map((tag, when) => ({ tag, when }));
  return {
    "migrations/meta/_journal.json": JSON.stringify({ entries }),
    ...Object.fromEntries(
      added.map((tag) => [
        `migrations/${tag}.sql`,
        `CREATE TABLE t${tag} (id serial PRIMARY KEY, text text NOT NULL);\n`,
      ]),
    ),
  };
}

export async function requireAnswer(stack: Stack): Promise<void> {
  const reply = await fetch(stack.checkpoint().resources![0].outputs.url);
  if (!reply.ok) throw new Error(`The app answers ${reply.status}: ${await reply.text()}`);
}
