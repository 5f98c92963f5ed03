import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import type { Children } from "./children";
import type { HostSettings } from "./hosts";
import { Libraries } from "./libraries";
import { nodeHost } from "./node-host";
import { installForNode } from "./node-install";
import { pythonHost } from "./python-host";
import { type Python, Pythons } from "./pythons";

/** Built code. Without `start`, its runtime is one that does not run locally. */
export interface Image {
  dir: string;
  runtime: string;
  start?(settings: HostSettings, memoryMb: number): Launch;
}

interface Launch {
  command: string;
  args: string[];
  /** The variables that an image sets. */
  env: Record<string, string>;
  /** The memory that only the local cloud's runtime needs. */
  scaffoldingMb: number;
}

const PIP_INSTALL = ["install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt"];
const VENV = ".sless-venv";
const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const LOADER_THREAD_MB = 12;

/** As Node sizes its heap in a container. Left to this machine's memory, it would collect its garbage far later. */
function heapFlags(memoryMb: number): string[] {
  const oldMb = Math.max(256, Math.floor(memoryMb / 2));
  return [`--max-old-space-size=${oldMb}`, `--max-semi-space-size=${oldMb > 256 ? Math.ceil(oldMb / 128) : 1}`];
}

/** Stands in for the image build: installs what the code depends on, and says how to start it. */
export class Images {
  private readonly libraries = new Libraries();
  private readonly pythons: Pythons;

  /** All code must lie under `root`. */
  constructor(
    private readonly root: string,
    private readonly children: Children,
  ) {
    this.pythons = new Pythons(children);
    mkdirSync(root, { recursive: true, mode: 0o700 });
    // Ends Node's search for the package that a file belongs to, which decides its module type.
    writeFileSync(join(root, "package.json"), "{}");
    writeFileSync(join(root, "server.js"), nodeHost);
    writeFileSync(join(root, "server.py"), pythonHost);
  }

  async build(dir: string, runtime: string, installs: boolean): Promise<Image> {
    const home = join(dirname(dir), "home");
    mkdirSync(home, { recursive: true });
    const envWith = (programs: string) => ({ PATH: `${programs}:${SYSTEM_PATH}`, HOME: home });

    if (runtime.startsWith("nodejs")) {
      const libraries = installs ? await installForNode(dir, this.libraries, this.children) : [];
      const host = join(this.root, "server.js");
      const above = createRequire(host).resolve.paths("any-package")!;
      const guardsImports = above.some((folder) => basename(folder) === "node_modules" && existsSync(folder));
      const start: Image["start"] = (settings, memoryMb) => ({
        command: process.execPath,
        args: [...heapFlags(memoryMb), host, JSON.stringify({ ...settings, libraries, guardsImports })],
        env: envWith(dirname(process.execPath)),
        scaffoldingMb: guardsImports ? LOADER_THREAD_MB : 0,
      });
      return { dir, runtime, start };
    }
    if (runtime.startsWith("python")) {
      const programs = join(await this.installForPython(dir, await this.pythons.find(runtime), installs), "bin");
      const start: Image["start"] = (settings) => ({
        command: join(programs, "python"),
        args: ["-u", join(this.root, "server.py"), JSON.stringify(settings)],
        env: { ...envWith(programs), LANG: "C.UTF-8" },
        scaffoldingMb: 0,
      });
      return { dir, runtime, start };
    }
    return { dir, runtime };
  }

  /** Returns a virtual environment, which hides this machine's own packages. */
  private async installForPython(codeDir: string, python: Python, installs: boolean): Promise<string> {
    const file = join(codeDir, "requirements.txt");
    // It stays bytes, as pip also reads the UTF-16 that PowerShell writes.
    const bytes = installs && existsSync(file) ? await readFile(file) : Buffer.alloc(0);
    const requirements = new TextDecoder().decode(bytes);
    const hasRequirements = /^\s*[^#\s]/m.test(requirements);
    const install = async (dir: string): Promise<void> => {
      const run = (step: string, ...args: string[]) =>
        this.children.run(python.path, ["-m", ...args], dir).catch((error: Error) => {
          throw new Error(`${step}: ${error.message}`, { cause: error });
        });
      await run("python -m venv", "venv", "--without-pip", VENV);
      const target = join(dir, VENV, "bin", "python");
      if (hasRequirements) await run("pip install", "pip", "--python", target, ...PIP_INSTALL);
    };
    const namesFilesOfTheUpload = /^\s*(\.|-[rcef]|--(requirement|constraint|editable|find-links)|[\w-]+\/)/m;
    if (namesFilesOfTheUpload.test(requirements)) {
      await install(codeDir);
      return join(codeDir, VENV);
    }
    const installed = await this.libraries.provide({
      files: hasRequirements ? { "requirements.txt": bytes } : {},
      platform: `venv ${python.path} ${python.version} ${process.platform} ${process.arch}`,
      install,
    });
    return join(installed, VENV);
  }
}
