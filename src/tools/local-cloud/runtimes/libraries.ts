import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { cacheFolder } from "../base/cache";

/** What a function depends on, and how to install it. */
interface Manifest {
  /** The files that decide what is installed, by name. */
  files: Record<string, string | Buffer>;
  /** What else decides it, such as the interpreter. */
  platform: string;
  install(dir: string): Promise<unknown>;
}

/** Installed dependencies, kept for each user between clouds. */
export class Libraries {
  private readonly root = cacheFolder("libraries");
  private readonly installing = new Map<string, Promise<void>>();

  async provide(manifest: Manifest): Promise<string> {
    const key = createHash("sha256").update(JSON.stringify([manifest.platform, manifest.files]));
    const dir = join(this.root, key.digest("hex").slice(0, 32));
    if (!existsSync(dir)) {
      const install =
        this.installing.get(dir) ?? this.install(manifest, dir).finally(() => this.installing.delete(dir));
      this.installing.set(dir, install);
      await install;
    }
    return realpath(dir);
  }

  /**
   * `dir` becomes a link to the finished installation, so another cloud sees a whole one or none. The installation itself
   * is never moved, since Python's scripts name their interpreter by its path.
   */
  private async install(manifest: Manifest, dir: string): Promise<void> {
    await mkdir(this.root, { recursive: true });
    // A link whose installation somebody has deleted.
    if (!existsSync(dir)) await rm(dir, { force: true });
    const installation = await mkdtemp(`${dir}-`);
    try {
      for (const [name, data] of Object.entries(manifest.files)) {
        await mkdir(dirname(join(installation, name)), { recursive: true });
        await writeFile(join(installation, name), data);
      }
      await manifest.install(installation);
      await symlink(basename(installation), dir);
    } catch (error) {
      await rm(installation, { recursive: true, force: true, maxRetries: 5 });
      const anotherCloudWon = existsSync(dir);
      if (!anotherCloudWon) throw error;
    }
  }
}
