// Decides whether a save calls for a function's `build`. What the build itself has written does not.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../../base/sha256";
import { type BuildStep, outputsOf } from "../../../artifact/build/step";
import { isWithin } from "../shared/paths";

/** How often in a row a file may change during a build before it is taken for the build's own, such as its log. */
const MAX_ECHOES = 2;

export class Rebuilds {
  /** What each file held when it last set off a build. */
  private readonly contents = new Map<string, string>();
  private readonly echoes = new Map<string, number>();
  private lastEnded = Date.now();

  constructor(
    private readonly dir: string,
    readonly step: BuildStep,
  ) {}

  isOutput(path: string): boolean {
    return outputsOf(this.step).some((output) => isWithin(join(this.dir, output), path));
  }

  /** Those of the paths that are a reason to build. A file that changes during a build may be a quick second save. */
  reasonsAmong(paths: string[]): string[] {
    return paths.filter((path) => {
      const stats = existsSync(path) ? statSync(path) : undefined;
      if (stats?.isDirectory()) return false;
      const [before, now] = [this.contents.get(path), stats?.isFile() ? sha256(readFileSync(path, "latin1")) : ""];
      this.contents.set(path, now);
      const echoes = stats && Math.floor(stats.ctimeMs) <= this.lastEnded ? (this.echoes.get(path) ?? 0) + 1 : 0;
      this.echoes.set(path, echoes);
      return now !== before && echoes <= MAX_ECHOES;
    });
  }

  noteEnd(): void {
    this.lastEnded = Date.now();
  }
}
