// Asks the machine's Go what a program is made of, and has it compiled.
import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { cacheFolder } from "../../base/cache-folder";
import { sha256 } from "../../base/sha256";
import type { Folder } from "../files/folder";
import { runTool } from "../shared/tool";
import type { GoProgram } from "../start/go";

export type Target = Record<"GOOS" | "GOARCH", string>;

interface Module {
  Path: string;
  Version?: string;
  GoMod?: string;
  Replace?: Module;
}

export interface GoPackage {
  ImportPath: string;
  Dir: string;
  /** The standard library has none. */
  Module?: Module;
  GoFiles?: string[];
  SFiles?: string[];
  HFiles?: string[];
  SysoFiles?: string[];
  EmbedFiles?: string[];
}

const FIELDS = "ImportPath,Dir,Module,GoFiles,SFiles,HFiles,SysoFiles,EmbedFiles";

/** The machine's own, for the local cloud. */
export function ownTarget(): Target {
  return { GOOS: process.platform, GOARCH: process.arch === "x64" ? "amd64" : process.arch };
}

export class Toolchain {
  constructor(
    private readonly folder: Folder,
    private readonly target: Target,
  ) {}

  /** The programs' packages and all that they import. It compiles nothing. */
  async list(programs: GoProgram[]): Promise<GoPackage[]> {
    const output = await this.go("list", "-deps", `-json=${FIELDS}`, ...programs.map(({ dir }) => `./${dir}`));
    // One indented object after another.
    return JSON.parse(`[${output.replace(/^\}\r?\n\{/gm, "},{")}]`) as GoPackage[];
  }

  /** Go does not link again if its output is up to date, so each build starts from the last one's binary. */
  async compile({ dir }: GoProgram): Promise<Uint8Array> {
    const cache = cacheFolder("go");
    const last = join(cache, sha256(JSON.stringify([this.folder.root, dir, this.target])).slice(0, 32));
    // A copy, since another process may be building the same folder.
    const output = join(await mkdtemp(join(tmpdir(), "pulumi-sless-go-")), "binary");
    try {
      if (existsSync(last)) await copyFile(last, output);
      await this.go("build", "-ldflags=-s -w", "-o", output, `./${dir}`);
      const binary = await readFile(output);
      await mkdir(cache, { recursive: true, mode: 0o700 });
      await writeFileAtomic(last, binary, { fsync: false });
      return binary;
    } finally {
      await rm(dirname(output), { recursive: true, force: true });
    }
  }

  private go(verb: string, ...args: string[]): Promise<string> {
    const { root, shown } = this.folder;
    // An image for Node may have no time zones.
    const tags = [/-tags=(\S+)/.exec(process.env.GOFLAGS ?? "")?.[1] ?? [], "timetzdata"].flat().join(",");
    return runTool("go", [verb, "-trimpath", "-buildvcs=false", `-tags=${tags}`, ...args], {
      cwd: root,
      env: { ...this.target, CGO_ENABLED: "0", PWD: root },
      ifMissing: `"${shown}" is a Go program, which is compiled on this machine, and there is no go on PATH. Install Go: https://go.dev/doc/install`,
      ifFailed: (said) => `"${shown}" does not compile:\n${said}`,
    });
  }
}
