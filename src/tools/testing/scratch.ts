import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Project } from "../stack/project";
import type { Pulumi, Variables } from "../stack/pulumi";

/** Self-managed backends keep stack tags from this version on. */
const OLDEST_WITH_TAGS = "3.211.0";

/**
 * A temporary stand-in for the user's project, under the same name. Pulumi keeps stack config files and the selected
 * stack by folder, so commands that run here leave the user's alone.
 */
export class ScratchProject {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), "sless-env-")));

  private constructor(
    readonly project: Project,
    public pulumi: Pulumi,
  ) {
    const { name, dir, main = ".", backend } = project;
    // Plugins start in `main`, and the provider is loaded from there.
    const settings = { name, runtime: "nodejs", main: dir && resolve(dir, main), backend };
    writeFileSync(join(this.dir, "Pulumi.json"), JSON.stringify(settings));
    if (!dir) for (const name of ["pulumi-sless", "@pulumi/pulumi"]) this.link(name);
  }

  /** With a backend, a home and a passphrase of its own, and no platform settings but the local cloud's. */
  static async local(
    project: Project,
    pulumi: Pulumi,
    cloud: Variables,
    kept?: { dir: string; passphrase: string },
  ): Promise<ScratchProject> {
    await pulumi.checkVersion();
    const scratch = new ScratchProject(project, pulumi);
    const home = join(scratch.dir, "home");
    mkdirSync(home);
    const plugins = resolve(pulumi.env.PULUMI_HOME || join(homedir(), ".pulumi"), "plugins");
    if (existsSync(plugins)) symlinkSync(plugins, join(home, "plugins"), "junction");

    // Through a link, since the project's path may have characters that mean something in a URL.
    if (kept) symlinkSync(kept.dir, join(scratch.dir, "kept"), "junction");

    const inherited = Object.keys(pulumi.env).filter((name) => /^(SLESS|NUBES)_/.test(name));
    scratch.pulumi = pulumi.with({
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      ...cloud,
      PULUMI_HOME: home,
      PULUMI_CREDENTIALS_PATH: undefined,
      PULUMI_BACKEND_URL: `file://${scratch.dir}${kept ? "/kept" : ""}`,
      PULUMI_CONFIG_PASSPHRASE: kept?.passphrase ?? randomUUID(),
      PULUMI_CONFIG_PASSPHRASE_FILE: undefined,
    });
    return scratch;
  }

  /** On the backend that `pulumi` would use in the project's folder. */
  static async remote(project: Project, pulumi: Pulumi): Promise<ScratchProject> {
    const cwd = project.dir ?? process.cwd();
    const version = await pulumi.checkVersion();
    const { url } = await pulumi.json<{ url: string }>(["whoami", "--json"], cwd);
    if (!/^https?:/.test(url) && version.compare(OLDEST_WITH_TAGS) < 0) {
      throw new Error(
        `Remote environments are marked with stack tags, which a self-managed backend keeps from Pulumi ${OLDEST_WITH_TAGS} on. Upgrade from ${version.version}.`,
      );
    }
    // What is relative to the project's folder must mean the same in the stand-in.
    const path = /^file:\/\/(?![~/])(.*)/.exec(url)?.[1];
    const { PULUMI_HOME, PULUMI_CONFIG_PASSPHRASE_FILE } = pulumi.env;
    const anchored = pulumi.with({
      ...(url.startsWith("file:") && { PULUMI_BACKEND_URL: path === undefined ? url : `file://${resolve(cwd, path)}` }),
      PULUMI_HOME: PULUMI_HOME && resolve(cwd, PULUMI_HOME),
      PULUMI_CONFIG_PASSPHRASE_FILE: PULUMI_CONFIG_PASSPHRASE_FILE && resolve(cwd, PULUMI_CONFIG_PASSPHRASE_FILE),
      // The stack's config file is made anew on each machine, so its state says how it is encrypted.
      PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true",
    });
    return new ScratchProject(project, anchored);
  }

  run(args: string[], input?: string): Promise<string> {
    return this.pulumi.run(args, { cwd: this.dir, input });
  }

  json<T>(args: string[]): Promise<T> {
    return this.pulumi.json<T>(args, this.dir);
  }

  configFile(stack: string): string {
    return join(this.dir, `Pulumi.${shortName(stack)}.json`);
  }

  remove(): void {
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** Links the copy that this process runs, wherever the package manager has put it. */
  private link(name: string): void {
    const link = join(this.dir, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(dirname(createRequire(__filename).resolve(`${name}/package.json`)), link, "junction");
  }
}

/** A stack's name without its organisation. */
export function shortName(stack: string): string {
  return stack.slice(stack.lastIndexOf("/") + 1);
}
