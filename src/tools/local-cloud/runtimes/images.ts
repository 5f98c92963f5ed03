import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { readFile, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Children } from "./children";
import { Libraries } from "./libraries";
import { nodeHost } from "./node-host";
import { pythonHost } from "./python-host";

/** Built code. Without a `command`, its runtime is one that does not run locally. */
export interface Image {
  dir: string;
  runtime: string;
  command?: [string, ...string[]];
}

interface Python {
  path: string;
  version: string;
}

const NPM_INSTALL = ["install", "--omit=dev", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
const PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt"];
const PIP_TARGET = ".libraries";

/** Those of the named files that exist. They stay bytes, as pip also reads the UTF-16 that PowerShell writes. */
async function readFiles(dir: string, ...names: string[]): Promise<Record<string, Buffer>> {
  const present = names.filter((name) => existsSync(join(dir, name)));
  const read = async (name: string) => [name, await readFile(join(dir, name))] as const;
  return Object.fromEntries(await Promise.all(present.map(read)));
}

const textOf = (bytes?: Buffer): string => new TextDecoder().decode(bytes);

async function step<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`${name}: ${(error as Error).message}`, { cause: error });
  }
}

/** Stands in for the image build: installs what the code depends on, and says how to start it. */
export class Images {
  private readonly libraries = new Libraries();
  private python?: Promise<Python>;

  /** All code must lie under `root`. */
  constructor(
    private readonly root: string,
    private readonly children: Children,
  ) {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    // Ends Node's search for the package that a file belongs to, which decides its module type.
    writeFileSync(join(root, "package.json"), "{}");
    writeFileSync(join(root, "host.cjs"), nodeHost);
    writeFileSync(join(root, "host.py"), pythonHost);
  }

  async build(dir: string, runtime: string, installs: boolean): Promise<Image> {
    if (runtime.startsWith("nodejs")) {
      const libraries = installs ? await this.installForNode(dir) : [];
      return { dir, runtime, command: [process.execPath, join(this.root, "host.cjs"), ...libraries] };
    }
    if (runtime.startsWith("python")) {
      const python = await this.findPython();
      const libraries = installs ? await this.installForPython(dir, python) : [];
      // -I and -S hide this machine's own packages.
      return { dir, runtime, command: [python.path, "-ISBu", "-Xutf8", join(this.root, "host.py"), ...libraries] };
    }
    return { dir, runtime };
  }

  private async installForNode(codeDir: string): Promise<string[]> {
    const files = await readFiles(codeDir, "package.json", "package-lock.json", ".npmrc");
    const { dependencies, optionalDependencies, overrides } = await step(
      "package.json",
      () => ({ ...JSON.parse(textOf(files["package.json"]) || "{}") }) as Record<string, object | undefined>,
    );
    const versions = Object.values({ ...dependencies, ...optionalDependencies });
    if (versions.length === 0) return [];

    const installed = await this.libraries.provide(
      {
        files: { ...files, "package.json": JSON.stringify({ dependencies, optionalDependencies, overrides }) },
        platform: `node ${process.versions.modules} ${process.platform} ${process.arch}`,
        local: versions.some((version) => /^(file:|\.)/.test(String(version))),
        install: (dir) => step("npm install", () => this.children.run("npm", [...NPM_INSTALL, "--prefix", dir], dir)),
      },
      codeDir,
    );
    // Above the code, where Node also looks, since the upload may bring a node_modules of its own.
    const link = join(dirname(codeDir), "node_modules");
    if (!existsSync(link)) await symlink(join(installed, "node_modules"), link);
    return [installed];
  }

  private async installForPython(codeDir: string, python: Python): Promise<string[]> {
    const files = await readFiles(codeDir, "requirements.txt");
    const requirements = textOf(files["requirements.txt"]);
    if (!/^\s*[^#\s]/m.test(requirements)) return [];

    const args = [...PIP_INSTALL, "--target", PIP_TARGET];
    const installed = await this.libraries.provide(
      {
        files,
        platform: `python ${python.version} ${process.platform} ${process.arch}`,
        local: /^\s*(\.|-[rcef]|--(requirement|constraint|editable|find-links)|[\w-]+\/)/m.test(requirements),
        install: (dir) => step("pip install", () => this.children.run(python.path, args, dir)),
      },
      codeDir,
    );
    return [join(installed, PIP_TARGET)];
  }

  /** Handlers get no PATH, and a version manager's shim needs one, so they are started by the real program's path. */
  private findPython(): Promise<Python> {
    const ask = ["-ISc", "import json, sys; print(json.dumps(dict(path=sys.executable, version=sys.version)))"];
    return (this.python ??= this.children.run("python3", ask).then((json) => JSON.parse(json) as Python));
  }
}
