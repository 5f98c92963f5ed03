// Decides what a save calls for: nothing, a function's new code, or Pulumi.
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { formatDuration } from "../../../base/duration";
import type { LocalCloud } from "../../local-cloud";
import { SourceError } from "../../../artifact";
import type { Deployed } from "../../stack/deployed";
import { dropDatabase } from "../../stack/deployed/database";
import type { Project } from "../../stack/project";
import type { Deployment } from "../../testing/deployment";
import { isWithin, shown } from "../shared/paths";
import { paint, print, report } from "../shared/terminal";
import { findConflicts } from "./ledgers";
import { LiveFunction, NOTES } from "./live-function";
import { programDir, programFiles } from "./program";
import type { Saves } from "./saves";
import type { Screen } from "./screen";

interface Parts {
  project: Project;
  cloud: LocalCloud;
  deployment: Deployment;
  saves: Saves;
  screen: Screen;
  cancel: AbortSignal;
  /** The paths of `--watch`. */
  watched: string[];
  persists: boolean;
}

/** Of a file that is gone, its folder has the time. */
const changedAt = (path: string): number => (existsSync(path) ? statSync(path).ctimeMs : changedAt(dirname(path)));

export class Loop {
  private stack?: Deployed;
  private functions: LiveFunction[] = [];
  /** The files and folders that only Pulumi can act on. Unknown after a failure, when any save is worth a try. */
  private forPulumi?: string[];
  /** The platform has changed behind the state's back. */
  private needsRefresh: boolean;
  /** The saves that wait for a migration command to succeed. */
  private readonly heldBack: string[] = [];
  private deployedAt = 0;
  /** The deployments in a row that a file written during the one before has set off. */
  private echoes = 0;

  constructor(private readonly parts: Parts) {
    // A cloud that has restarted has lost its functions.
    this.needsRefresh = !parts.deployment.isNew;
  }

  /** Ends at Ctrl-C. With `reset`, it starts from empty databases. */
  async run(reset: boolean): Promise<void> {
    const { saves, cancel, deployment } = this.parts;
    if (!deployment.isNew) await this.readStack();
    for (const database of (reset && this.stack?.databases) || []) await dropDatabase(this.stack!, database);
    await this.deploy();
    while (!cancel.aborted) await this.follow(await saves.next(cancel));
  }

  private async follow(paths: string[]): Promise<void> {
    const { forPulumi, parts } = this;
    const needsPulumi = (path: string): boolean =>
      parts.watched.some((root) => isWithin(root, path)) ||
      (!NOTES.test(basename(path)) && (forPulumi?.some((root) => isWithin(root, path)) ?? true));
    // A deployment runs the builds. After one that failed, any file counts, and theirs must not set it off for ever.
    const isOwnDoing = (path: string): boolean =>
      this.functions.some((live) => live.isBuildOutput(path)) ||
      (!forPulumi && this.echoes > 0 && changedAt(path) <= this.deployedAt);
    let cause = paths.find((path) => needsPulumi(path) && !isOwnDoing(path));
    if (cause) this.echoes = changedAt(cause) <= this.deployedAt ? this.echoes + 1 : 0;
    // Functions with the same folder and command share one build.
    const builds = new Map<string, unknown>();
    const fresh = [...new Set([...this.heldBack.splice(0), ...paths])];
    for (const live of this.functions) {
      const saved = cause ? undefined : live.reasonAmong(fresh);
      const outcome = saved && (await this.swap(live, saved, builds));
      if (outcome === "needs Pulumi") cause = saved;
      // No function gets code that is ahead of its database.
      if (outcome === "failed" && live.migrates) {
        this.heldBack.push(...fresh);
        return print("Its output is above. Save a file to try again.");
      }
    }
    if (!cause) return;
    print(paint("bold", `\n${shown(cause)} changed. Deploying.`));
    await this.deploy();
  }

  /** It needs Pulumi if the function's runtime or entrypoint no longer fits, which the engine works out anew. */
  private async swap(
    live: LiveFunction,
    path: string,
    cache: Map<string, unknown>,
  ): Promise<"done" | "failed" | "needs Pulumi"> {
    const [start, { name }] = [Date.now(), live.deployed];
    try {
      const verb = live.migrates ? "Ran" : "Reloaded";
      if (await live.swap({ cache, signal: this.parts.cancel }))
        print(`${shown(path)} changed. ${paint("green", `${verb} ${name} in ${Date.now() - start} ms.`)}`);
      return "done";
    } catch (error) {
      if (error instanceof SourceError && ["runtime", "entrypoint"].includes(error.property)) return "needs Pulumi";
      const fate = live.migrates ? "failed, so the functions keep their last code" : "keeps its last good code";
      if (!this.parts.cancel.aborted) report(new Error(`${name} ${fate}: ${(error as Error).message}`));
      return "failed";
    } finally {
      this.parts.saves.add(this.outside(live.paths));
      this.parts.saves.addUploaded(live.dir, live.uploaded);
    }
  }

  private async deploy(): Promise<void> {
    const { deployment, screen, cancel, persists } = this.parts;
    const start = Date.now();
    const atTheEnd = persists ? "Ctrl-C stops, and keeps the data." : "Ctrl-C removes everything.";
    this.forPulumi = undefined;
    try {
      await this.rebuildDatabases();
      for (const live of this.functions) this.needsRefresh ||= await live.misleadsTheState();
      await deployment.up({ refresh: this.needsRefresh });
      this.needsRefresh = false;
      await this.learn(await this.readStack());
      await screen.printAddresses(this.stack!);
      print(
        `${paint("green", `Ready in ${formatDuration(Date.now() - start)}.`)} Save a file to deploy again; ${atTheEnd}`,
      );
    } catch (error) {
      if (cancel.aborted) return;
      report(error);
      // It may have applied a migration, or begun to use a folder outside the project.
      await this.readStack().catch(() => {});
      this.parts.saves.add(this.outside(this.folders()));
      print(`Save a file to try again; ${atTheEnd}`);
    } finally {
      this.deployedAt = Date.now();
    }
  }

  private async rebuildDatabases(): Promise<void> {
    if (!this.stack) return;
    for (const { database, reason } of await findConflicts(this.stack, programDir(this.parts.project))) {
      if (this.parts.persists) {
        throw new Error(
          `${reason} Undo that, or start dev with --reset, which deletes the data and migrates and seeds anew.`,
        );
      }
      print(`${reason} Rebuilding ${database.name}, without its data.`);
      this.needsRefresh = true;
      await dropDatabase(this.stack, database);
    }
  }

  private async readStack(): Promise<Deployed> {
    return (this.parts.screen.stack = this.stack = await this.parts.deployment.read(this.parts.cancel));
  }

  private async learn(stack: Deployed): Promise<void> {
    const { project, cloud, saves } = this.parts;
    const usersOwn = stack.functions.filter(({ isUsersOwn }) => isUsersOwn);
    this.functions = usersOwn.map((one) => new LiveFunction(stack, cloud, one, programDir(project)));
    this.functions.sort((a, b) => Number(b.migrates) - Number(a.migrates));
    const [program] = await Promise.all([programFiles(project), ...this.functions.map((live) => live.learn())]);
    const runners = stack.functions.filter(({ isUsersOwn }) => !isUsersOwn);
    const seeds = runners.flatMap(({ code }) => code.seedFile ?? []);
    this.forPulumi = program && [...program, ...seeds, ...this.folders(runners).map((dir) => realpathSync(dir))];
    saves.add(
      this.outside([...(this.forPulumi ?? []), ...this.functions.flatMap(({ dir, paths }) => [dir, ...paths])]),
    );
    for (const { dir, uploaded } of this.functions) saves.addUploaded(dir, uploaded);
  }

  private folders(functions = this.stack?.functions ?? []): string[] {
    return functions.flatMap(({ code }) => (code.dir ? resolve(programDir(this.parts.project), code.dir) : []));
  }

  /** Installed packages change with a lock file, which is watched. */
  private outside(paths: string[]): string[] {
    return paths.filter((path) => !isWithin(this.parts.project.dir!, path) && !path.includes("node_modules"));
  }
}
