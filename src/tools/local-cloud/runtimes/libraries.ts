import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

/** What a function depends on, and how to install it. */
interface Manifest {
  /** The files that decide what is installed, by name. */
  files: Record<string, string | Buffer>;
  /** What else decides it, such as the interpreter. */
  platform: string;
  /** It names files of the upload, so it can only be installed beside them. */
  local: boolean;
  install(dir: string): Promise<unknown>;
}

/** Installed dependencies, kept for each user between clouds. */
export class Libraries {
  private readonly root = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-sless", "libraries");
  private readonly installing = new Map<string, Promise<void>>();

  async provide(manifest: Manifest, codeDir: string): Promise<string> {
    if (manifest.local) {
      await manifest.install(codeDir);
      return codeDir;
    }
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

  /** The rename is atomic, so another cloud sees a whole installation or none. */
  private async install(manifest: Manifest, dir: string): Promise<void> {
    await mkdir(this.root, { recursive: true });
    const staging = await mkdtemp(`${dir}.partial-`);
    try {
      for (const [name, data] of Object.entries(manifest.files)) await writeFile(join(staging, name), data);
      await manifest.install(staging);
      await rename(staging, dir);
    } catch (error) {
      const anotherCloudWon = existsSync(dir);
      if (!anotherCloudWon) throw error;
    } finally {
      await rm(staging, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}
