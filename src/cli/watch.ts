import { existsSync, fstatSync, type Stats } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type FSWatcher, watch } from "chokidar";
import { report } from "./terminal";

/** Dependencies, tools' own folders, and what editors leave beside a file. */
const NOISE =
  /^(node_modules|__pycache__|\.(git|pulumi|venv|idea|vscode|DS_Store|\w+_cache)|\..*\.sw.|\.#.*|#.*#|.*~)$/;

/** An editor's "save all", or a checkout, is one change. */
const QUIET_MS = 150;

/** The files saved since they were last asked for. */
export class Saves {
  private readonly paths = new Set<string>();
  private readonly watcher: FSWatcher;
  private lastAt = 0;
  private wake?: () => void;

  private constructor(roots: string[]) {
    // With output sent to a file in the project, each deployment would set off the next.
    const own = [1, 2].map((descriptor) => fstatSync(descriptor));
    const ignored = (path: string, stats?: Stats): boolean =>
      NOISE.test(basename(path)) || own.some(({ dev, ino }) => dev === stats?.dev && ino === stats.ino);
    this.watcher = watch(roots, { ignored, ignoreInitial: true })
      .on("error", report)
      .on("all", (_event, path) => {
        this.paths.add(path);
        this.lastAt = Date.now();
        this.wake?.();
      });
  }

  static async under(roots: string[]): Promise<Saves> {
    const missing = roots.find((root) => !existsSync(root));
    if (missing) throw new Error(`Cannot watch ${missing}: it does not exist.`);
    const saves = new Saves(roots);
    await new Promise<void>((resolve) => saves.watcher.once("ready", resolve));
    return saves;
  }

  /** Waits for a save. Returns nothing once `signal` is aborted. */
  async next(signal: AbortSignal): Promise<string[]> {
    if (this.paths.size === 0 && !signal.aborted) {
      const wake = (): void => this.wake?.();
      signal.addEventListener("abort", wake);
      await new Promise<void>((resolve) => (this.wake = resolve));
      signal.removeEventListener("abort", wake);
    }
    while (!signal.aborted && Date.now() - this.lastAt < QUIET_MS) await sleep(QUIET_MS);
    const paths = [...this.paths];
    this.paths.clear();
    return signal.aborted ? [] : paths;
  }

  close(): Promise<void> {
    return this.watcher.close();
  }
}
