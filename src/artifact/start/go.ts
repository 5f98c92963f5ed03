// Finds the programs of a Go module, and which of them a command starts. It needs no Go.
import { existsSync, readFileSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { SourceError } from "../files/error";
import { type Folder, readFiles } from "../files/folder";
import { ancestorsOf } from "../files/slessignore";
import type { Call } from "./shell";

/** A `main` package. */
export interface GoProgram {
  /** What `go install` would call its binary. */
  name: string;
  /** From the top of the folder, which is ".". */
  dir: string;
}

/** The shell variable that holds the binaries' folder in a pod. */
export const BINARIES_VARIABLE = "sless_bin";

const IS_PASSED_OVER = /(^|\/)(vendor\/|testdata\/|[_.])|_test\.go$/;
/** Scripts for `go run`, and lists of tools. */
const IS_NEVER_BUILT = /^\/\/\s*(go:build|\+build) +(ignore|tools|generate|mage)\b/m;

/** Those of the folder's module, or of the module above a folder that is one of its packages. */
export function findGoPrograms(folder: Folder): GoProgram[] {
  const paths = folder.files.map(({ path }) => path);
  const isPackage = paths.some((path) => /^[^/]+\.go$/.test(path));
  const isInModule = isPackage && ancestorsOf(folder.root).some((dir) => existsSync(join(dir, "go.mod")));
  if (!paths.includes("go.mod") && !isInModule) return [];

  const otherModules = paths.filter((path) => path.endsWith("/go.mod")).map((path) => `${posix.dirname(path)}/`);
  const files = folder.files.filter(
    ({ path }) => path.endsWith(".go") && !IS_PASSED_OVER.test(path) && !otherModules.some((at) => path.startsWith(at)),
  );
  const dirs = readFiles({ ...folder, files }).flatMap(({ path, bytes }) => {
    const text = new TextDecoder().decode(bytes);
    const isMain = goPackageOf(text) === "main" && /\bfunc\s+main\s*\(/.test(text) && !IS_NEVER_BUILT.test(text);
    return isMain ? posix.dirname(path) : [];
  });
  return [...new Set(dirs)].sort().map((dir) => ({ dir, name: dir === "." ? topName(folder) : posix.basename(dir) }));
}

/** The name in a file's package clause. Undefined for text that is not Go. */
export function goPackageOf(text: string): string | undefined {
  return /^\s*package\s+(\p{ID_Continue}+)/u.exec(text.replace(/\/\/.*|\/\*[^]*?\*\//g, " "))?.[1];
}

function topName({ root }: Folder): string {
  const manifest = join(root, "go.mod");
  const module = existsSync(manifest) && /^\s*module\s+"?([^\s"]+)/m.exec(readFileSync(manifest, "utf8"))?.[1];
  return module ? posix.basename(module.replace(/\/v\d+$/, "")) : basename(root);
}

/** The one that starts when there is no command. */
export function onlyProgram(folder: Folder, programs: GoProgram[]): GoProgram {
  const program = programs.length === 1 ? programs[0] : programs.find(({ dir }) => dir === ".");
  if (program) return program;
  throw new SourceError(
    "command",
    `"${folder.shown}" has the Go programs ${programs.map(({ dir }) => dir).join(", ")}. ` +
      `Set command to the one that is the server, such as "${programs[0]!.name}".`,
  );
}

/** "shop", "./shop", "bin/shop" and "go run ./cmd/shop" all mean the same one. */
export function programOf({ program, args }: Call, programs: GoProgram[]): GoProgram | undefined {
  if (program !== "go") return programs.find(({ name }) => name === posix.basename(program));
  const [verb, target = ""] = args;
  const dir = posix.join(target.endsWith(".go") ? posix.dirname(target) : target, ".").replace(/\/$/, "");
  return verb === "run" ? programs.find((one) => one.dir === dir) : undefined;
}

export const pathInPod = ({ name }: GoProgram): string => `"$${BINARIES_VARIABLE}"/'${name.replaceAll("'", `'\\''`)}'`;

/** The command, with each call of one of the programs pointed at its binary. */
export function withBinaries(command: string, calls: Call[], programs: GoProgram[]): string {
  const escape = (word: string): string => word.replace(/[^\w/-]/g, "\\$&");
  return calls.reduce((text, call) => {
    const program = programOf(call, programs);
    if (!program) return text;
    const words = call.program === "go" ? ["go", "run", call.args[1]!] : [call.program];
    const asCalled = words.map((word) => `(?:${escape(word)}|"${escape(word)}"|'${escape(word)}')`).join("\\s+");
    const atStart = String.raw`(?<=(?:^|[;&|(\n])\s*(?:(?:exec|env|\w+=\S*)\s+)*)`;
    return text.replace(new RegExp(String.raw`${atStart}${asCalled}(?=$|[\s;&|)])`, "g"), () => pathInPod(program));
  }, command);
}
