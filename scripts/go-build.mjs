// Builds a Go program from its module, as quickly as a machine with an empty cache can.
import fs from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { ask, run } from "./shell.mjs";

/**
 * @typedef {object} GoProgram
 * @property {string} module
 * @property {string} version
 * @property {string} path The command, or the library that `main` calls.
 * @property {string} [main]
 * @property {Cuts} [cuts]
 * @property {Record<string, Cuts>} [libraryCuts] By the module of each library.
 * @property {string[]} [shared] Libraries to raise to the versions that another build has compiled already.
 *
 * @typedef {Record<string, RegExp[] | null>} Cuts What to leave out of a module's files. Null is the whole file.
 */

/** Where these programs spend their time. The rest is compiled without optimisation, which takes far less. */
const OPTIMISED = [
  "std",
  "github.com/pulumi/pulumi/sdk/v3/go/common/...",
  "github.com/pulumi/pulumi/pkg/v3/engine/...",
  "github.com/pulumi/pulumi/pkg/v3/resource/...",
  "github.com/pulumi/pulumi/pkg/v3/backend/...",
  "google.golang.org/protobuf/...",
  "golang.org/x/crypto/...",
  "golang.org/x/net/...",
  "gopkg.in/...",
];
const COMPILER_FLAGS = ["all=-dwarf=false -N -l", ...OPTIMISED.map((packages) => `${packages}=-dwarf=false`)];

let compiling = Promise.resolve();

/** @type {(source: string, copy: string, cuts: Cuts) => Promise<void>} */
async function copyWithout(source, copy, cuts) {
  await fs.promises.cp(source, copy, { recursive: true, filter: (path) => !/(testdata|_test\.go)$/.test(path) });
  // Go's cache is read-only.
  await run("chmod", ["-R", "u+w", copy]);
  for (const [file, passages] of Object.entries(cuts)) {
    const path = join(copy, file);
    const kept = passages?.reduce((text, passage) => text.replace(passage, ""), fs.readFileSync(path, "utf8"));
    if (kept === undefined) fs.rmSync(path);
    else fs.writeFileSync(path, kept);
  }
}

/**
 * Builds in a throwaway module, since `go install` refuses modules with `replace` lines. The builds take turns in the
 * order of the calls, so that each finds the packages that they share in the cache. Their downloads overlap.
 * @type {(dir: string, program: string, from: GoProgram) => Promise<void>}
 */
export function goBuild(dir, program, { module, version, path, main, cuts, libraryCuts, shared = [] }) {
  const cwd = join(dir, `${program}.module`);
  // The compiler spends much of its time collecting garbage. Unlike flags, these leave Go's cache valid.
  const memory = { GOGC: "400", GOMEMLIMIT: String(Math.floor(totalmem() / 2 / availableParallelism())) };
  const go = (/** @type {string[]} */ ...args) =>
    run("go", args, { cwd, env: { CGO_ENABLED: "0", GOWORK: "off", ...memory } });

  async function download() {
    fs.mkdirSync(cwd, { recursive: true });
    await go("mod", "init", "throwaway");
    if (main) fs.writeFileSync(join(cwd, "main.go"), main);
    await go("get", `${module}@${version}`, ...shared);
    for (const [name, itsCuts] of Object.entries({ ...libraryCuts, ...(cuts && { [module]: cuts }) })) {
      await go("mod", "download", name);
      const { Dir, GoMod } = JSON.parse(ask("go", ["-C", cwd, "mod", "download", "-json", name]));
      await copyWithout(Dir, join(cwd, "trimmed", name), itsCuts);
      // An old library has none of its own.
      fs.writeFileSync(join(cwd, "trimmed", name, "go.mod"), fs.readFileSync(GoMod));
      await go("mod", "edit", `-replace=${name}=./trimmed/${name}`);
    }
  }

  const target = main ? "." : `${module}/${path}`;
  // Only what is left after the cuts is downloaded.
  const downloaded = download().then(() => go("list", "-mod=mod", "-deps", target));
  // The Automation API checks the version.
  const stamp = main ? "" : ` -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=${version.slice(1)}`;
  const flags = ["-trimpath", `-ldflags=-s -w${stamp}`, ...COMPILER_FLAGS.map((flag) => `-gcflags=${flag}`)];
  compiling = Promise.all([compiling, downloaded]).then(async () => {
    await go("build", ...flags, "-o", join(dir, program), target);
    fs.rmSync(cwd, { recursive: true });
  });
  return compiling;
}
