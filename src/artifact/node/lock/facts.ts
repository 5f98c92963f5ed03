// The locks of pnpm and Yarn 1 do not name a package's programs, and Yarn 1's does not say which systems it is for. npm
// needs both, so it is asked for them. Only an upload does this: a version's facts never change, so no hash needs them.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SourceError } from "../../files/error";
import type { Facts, Locked } from "./lock";

const LOOK_UP =
  "npm install --package-lock --package-lock-only --ignore-scripts --legacy-peer-deps --force --prefer-offline " +
  "--no-audit --no-fund --lockfile-version=3 --loglevel=error";

const known = new Map<string, Facts>();

const specOf = ({ name, version, source }: Locked): string => source ?? `npm:${name}@${version}`;

/** `npmrc` is the one that the platform will install with. */
export function lookUpFacts(packages: Locked[], npmrc?: Uint8Array): (locked: Locked) => Facts {
  const lacking = packages.filter(({ lacksFacts, source }) => lacksFacts && !source?.startsWith("file:"));
  const specs = [...new Set(lacking.map(specOf))].filter((spec) => !known.has(spec));
  if (specs.length > 0) askNpm(specs, npmrc);
  return (locked) => (locked.lacksFacts && known.get(specOf(locked))) || locked.facts;
}

function askNpm(specs: string[], npmrc?: Uint8Array): void {
  const cwd = mkdtempSync(join(tmpdir(), "pulumi-sless-"));
  try {
    const dependencies = Object.fromEntries(specs.map((spec, at) => [`locked-${at}`, spec]));
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ dependencies }));
    if (npmrc) writeFileSync(join(cwd, ".npmrc"), npmrc);
    const ask = (command: string) => spawnSync(command, { cwd, shell: true, encoding: "utf8" });
    // npm's cache may be older than the lock.
    const { status, stderr } =
      ask(LOOK_UP).status === 0 ? { status: 0, stderr: "" } : ask(`${LOOK_UP} --prefer-offline=false`);
    if (status !== 0) {
      throw new SourceError(
        "sourceDir",
        `npm cannot look up the locked packages, as the platform's build will have to. A private registry must be ` +
          `named in an .npmrc in the function's folder. npm said:\n${stderr.trim()}`,
      );
    }
    const lock = JSON.parse(readFileSync(join(cwd, "package-lock.json"), "utf8")) as {
      packages: Record<string, Facts>;
    };
    for (const [alias, spec] of Object.entries(dependencies)) {
      const { bin, os, cpu, libc, hasInstallScript } = lock.packages[`node_modules/${alias}`]!;
      known.set(spec, { bin, os, cpu, libc, hasInstallScript });
    }
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
