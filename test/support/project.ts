import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
// tsx cannot load execa, so `npm run bench` and `npm run chaos` have Node require it first.
import { execa } from "execa";
import { parse } from "yaml";

export const root = resolve(__dirname, "../..");
/** The key by which Pulumi marks a secret, an asset or a reference in its state. */
const SPECIAL_VALUE = "4dabf18193072939515e22adb298388d";

export function writeFiles(dir: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
}

/** The shell's variables with the checkout's tools first on PATH, and without the developer's accounts. */
export function cleanEnv() {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(SLESS_|NUBES_|PULUMI_(?!DISABLE_AUTOMATIC)|KUBECONFIG$)/.test(name),
  );
  return {
    ...Object.fromEntries(kept),
    PATH: join(root, ".tools/bin") + delimiter + process.env.PATH,
    PULUMI_SKIP_UPDATE_CHECK: "true",
  } as Record<string, string>;
}

interface ProjectOptions {
  /** An existing Pulumi project. Without it, one is made from `program` and `files`. */
  dir?: string;
  /** CommonJS, with `pulumi` and everything that the package exports in scope. */
  program?: string;
  files?: Record<string, string>;
  env?: Record<string, string>;
  name?: string;
  stack?: string;
  /** The `scratch` of another project, whose backend this one shares. */
  backend?: string;
}

export type Project = Awaited<ReturnType<typeof createProject>>;

/** A stack driven by the plain `pulumi` command, with a home, a backend and a config file of its own. */
export async function createProject(options: ProjectOptions) {
  const scratch = mkdtempSync(join(tmpdir(), "sless-test-"));
  const dir = options.dir ?? join(scratch, "project");
  const stack = options.stack ?? "test";
  const backend = options.backend ?? scratch;
  const configFile = join(scratch, "config.yaml");
  const env: Record<string, string> = {
    ...cleanEnv(),
    PULUMI_HOME: join(scratch, "home"),
    PULUMI_BACKEND_URL: `file://${backend}`,
    PULUMI_CONFIG_PASSPHRASE: "test",
    PULUMI_STACK: stack,
    ...options.env,
  };

  // A check of a TypeScript program's types takes longer than most commands, so each text of it has just one.
  let isTypeChecked = false;
  const write = (files: Record<string, string>) => {
    isTypeChecked = false;
    writeFiles(dir, files);
  };
  const setProgram = (program: string) =>
    write({
      "index.js": `const pulumi = require("@pulumi/pulumi");
const { sless, nubes, Database, DatabaseLogin, Migrations, HttpFunction, CronFunction, Provider, linkEnv } = require("pulumi-sless");
${program}`,
    });

  /** Starts `pulumi`. The result has `exitCode`, `stdout` and `all`; a failure does not reject. */
  const spawn = (args: string[], moreEnv: Record<string, string> = {}, detached = false) => {
    const readsConfig = ["up", "preview", "refresh", "destroy", "config"].includes(args[0]);
    const flags = ["--non-interactive", "--color=never", ...(readsConfig ? ["--config-file", configFile] : [])];
    return execa("pulumi", [...flags, ...args], {
      cwd: dir,
      env: { ...(isTypeChecked && { PULUMI_NODEJS_TRANSPILE_ONLY: "true" }), ...env, ...moreEnv },
      extendEnv: false,
      all: true,
      reject: false,
      detached,
    });
  };
  const expectExit = async (succeeds: boolean, args: string[]) => {
    const result = await spawn(args);
    if (result.code === "ENOENT") throw new Error("Pulumi is not installed: `npm test` sets it up.");
    if ((result.exitCode === 0) !== succeeds) {
      throw new Error(`pulumi ${args.join(" ")} should have ${succeeds ? "succeeded" : "failed"}:\n${result.all}`);
    }
    isTypeChecked ||= succeeds && ["up", "preview"].includes(args[0]);
    return result;
  };
  const run = async (...args: string[]) => (await expectExit(true, args)).all;
  const json = async (...args: string[]) => JSON.parse((await expectExit(true, args)).stdout);

  if (!options.dir) {
    write({
      "Pulumi.yaml": `name: ${options.name ?? "app"}\nruntime: nodejs\n`,
      "package.json": "{}",
      ...options.files,
    });
    setProgram(options.program ?? "");
    // Above the project, since at each run Pulumi searches all that is in it for plugins.
    symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"));
  }
  const { name } = parse(readFileSync(join(dir, "Pulumi.yaml"), "utf8"));
  const stateFileOf = (stack: string) => join(backend, ".pulumi/stacks", name, `${stack}.json`);
  /** The state as the backend holds it, read without the time that a `pulumi` command takes. */
  const checkpoint = (): { resources?: any[]; pending_operations?: any[] } =>
    JSON.parse(readFileSync(stateFileOf(env.PULUMI_STACK), "utf8")).checkpoint.latest;
  // What `stack init` writes, but for the passphrase's key. That is slow to derive, and the first command does so anyway.
  writeFiles(join(backend, ".pulumi"), {
    "meta.yaml": "version: 1\n",
    [`stacks/${name}/${stack}.json`]: JSON.stringify({
      version: 3,
      checkpoint: { stack: `organization/${name}/${stack}`, latest: { manifest: { time: new Date() } } },
    }),
  });

  /** Only Pulumi can open a secret. */
  async function outputs() {
    const saved = checkpoint().resources?.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs;
    const isPlain = saved && !JSON.stringify(saved).includes(SPECIAL_VALUE);
    return isPlain ? saved : json("stack", "output", "--json", "--show-secrets");
  }

  return {
    dir,
    scratch,
    stateFile: stateFileOf(stack),
    env,
    write,
    setProgram,
    spawn,
    /** Runs `pulumi`, which must succeed, and returns what it printed. */
    run,
    /** Runs `pulumi`, which must fail, and returns what it printed. */
    fails: async (...args: string[]) => (await expectExit(false, args)).all,
    up: (...args: string[]) => run("up", "--yes", "--skip-preview", ...args),
    refresh: (...args: string[]) => run("refresh", "--yes", "--skip-preview", ...args),
    destroy: (...args: string[]) => run("destroy", "--yes", "--skip-preview", ...args),
    outputs,
    state: (...args: string[]) => json("stack", "export", ...args),
    checkpoint,
    remove: () => {
      rmSync(scratch, { recursive: true, force: true });
      // A command that takes no --config-file leaves the passphrase's salt in the project.
      rmSync(join(dir, `Pulumi.${stack}.yaml`), { force: true });
    },
  };
}
