import { mkdtempSync, realpathSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { cleanEnv, root, writeFiles } from "../../support/project";

export const PRELUDE = `const pulumi = require("@pulumi/pulumi");
const { sless, nubes, Database, DatabaseLogin, Migrations, HttpFunction, CronFunction } = require("pulumi-sless");
const config = new pulumi.Config();
`;

/** A user's machine: a project in a path with a space and Cyrillic, a Pulumi home, and a temporary directory. */
export function createMachine(files: Record<string, string>) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "sless-test-")));
  const dir = join(scratch, "мой проект");
  writeFiles(dir, { "Pulumi.yaml": "name: shop\nruntime: nodejs\n", "package.json": "{}", ...files });
  writeFiles(scratch, { "state/.keep": "" });
  // Above the project, since at each run Pulumi searches all that is in it for plugins.
  symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"));
  const env: Record<string, string> = {
    ...cleanEnv(),
    PULUMI_HOME: join(scratch, "home"),
    PULUMI_BACKEND_URL: `file://${scratch}/state`,
    PULUMI_CONFIG_PASSPHRASE: "the user's own",
  };
  const pulumi = async (...args: string[]) =>
    (await execa("pulumi", ["--non-interactive", ...args], { cwd: dir, env, extendEnv: false })).stdout;
  const stacks = async (): Promise<{ name: string; current: boolean }[]> =>
    JSON.parse(await pulumi("stack", "ls", "--json"));
  return { scratch, dir, env, pulumi, stacks };
}

export type Machine = ReturnType<typeof createMachine>;
