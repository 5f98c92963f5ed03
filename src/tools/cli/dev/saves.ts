import { EventEmitter, once } from "node:events";
import { existsSync, fstatSync, type Stats, statSync } from "node:fs";
import { basename, relative, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type FSWatcher, watch } from "chokidar";
import { isWithin } from "../shared/paths";
import { report } from "../shared/terminal";

/** Dependencies, tools' own folders, and what editors leave beside a file. */
const NOISE =
  /^(node_modules|__pycache__|\.(git|pulumi|pulumi-sless|venv|idea|vscode|DS_Store|\w+_cache)|\..*\.sw.|\.#.*|#.*#|.*~)$/;

const isNoise = (name: string): boolean => NOISE.test(name);

/** An editor's "save all", or a checkout, is one change. */
const QUIET_MS = 30;
/** chokidar drops a file's second change within 50 ms of the first, so each is looked at again after that. */
const AGAIN_MS = 80;

function stampOf(path: string): string {
  const { mtimeMs, size } = (existsSync(path) && statSync(path, { throwIfNoEntry: false })) || {};
  return `${mtimeMs} ${size}`;
}

/** The files saved since they were last asked for. */
export class Saves {
  private readonly paths = new Set<string>();
  private readonly watcher: FSWatcher;
  /** What is watched though it looks like noise, since a "!" line has it uploaded. */
  private readonly wanted = new Set<string>();
  private readonly events = new EventEmitter();
  private lastAt = 0;

  private constructor(roots: string[]) {
    // With output sent to a file in the project, each deployment would set off the next.
    const own = [1, 2].map((descriptor) => fstatSync(descriptor));
    const ignored = (path: string, stats?: Stats): boolean =>
      (isNoise(basename(path)) && !this.wanted.has(path)) ||
      own.some(({ dev, ino }) => dev === stats?.dev && ino === stats.ino);
    this.watcher = watch(roots, { ignored, ignoreInitial: true })
      .on("error", report)
      .on("all", (_event, path) => {
        const stamp = stampOf(path);
        this.note(path);
        setTimeout(() => stampOf(path) === stamp || this.note(path), AGAIN_MS).unref();
      });
  }

  private note(path: string): void {
    this.paths.add(path);
    this.lastAt = Date.now();
    this.events.emit("save");
  }

  static async under(roots: string[]): Promise<Saves> {
    const missing = roots.find((root) => !existsSync(root));
    if (missing) throw new Error(`Cannot watch ${missing}: it does not exist.`);
    const saves = new Saves(roots);
    await new Promise<void>((resolve) => saves.watcher.once("ready", resolve));
    return saves;
  }

  /** Also watches these files, wherever they are. */
  add(paths: string[]): void {
    this.watcher.add(paths);
  }

  /** Watches those of a function's own files that lie in a folder such as node_modules. */
  addUploaded(dir: string, paths: string[]): void {
    const hidden = paths.filter(
      (path) => isWithin(dir, path) && !this.wanted.has(path) && relative(dir, path).split(sep).some(isNoise),
    );
    for (const path of hidden) this.wanted.add(path);
    this.watcher.add(hidden);
  }

  /** Waits for a save. Returns nothing once `signal` is aborted. */
  async next(signal: AbortSignal): Promise<string[]> {
    if (this.paths.size === 0) await once(this.events, "save", { signal }).catch(() => {});
    while (!signal.aborted && Date.now() - this.lastAt < QUIET_MS) await sleep(QUIET_MS / 3);
    const paths = [...this.paths];
    this.paths.clear();
    return signal.aborted ? [] : paths;
  }

  close(): Promise<void> {
    return this.watcher.close();
  }
}
