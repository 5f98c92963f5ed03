// The programs that `npm start` and `npm test` need, and where each comes from.
import { copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { ask, atLeast, run, which } from "./shell.mjs";

/**
 * @typedef {object} Source One way to get a tool.
 * @property {string} id Shown to the user, and recorded: the tool is set up again when it changes.
 * @property {number} [minutes] How long it takes on two cores with Go's cache empty.
 * @property {(sourceOf: (tool: string) => Source | undefined) => unknown} usable
 * @property {(dir: string) => Promise<Record<string, string>>} provide Fills `dir`; returns each program's path.
 * @property {Record<string, string>} [env] What the programs must be run with.
 *
 * @typedef {object} Tool
 * @property {Source[]} sources The first usable one is taken.
 * @property {string} advice What to install when there is none.
 */

const PULUMI = "3.248.0";
// A language host from inside the SDK's module. It only starts the SDK's own runner, so its age matters little.
const LANGUAGE_HOST = "3.68.0";
const KUBERNETES_PLUGIN = { version: "4.25.0", commit: "v4.0.0-20260115033456-f47bc2d6f199" };
const GATEWAY_API = ["1.5.1", "1.1.0"];
const GO = "1.25.11";

const POSTGRES_PROGRAMS = ["postgres", "initdb", "pg_ctl", "psql"];
const KUBERNETES_PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"];

const DYNAMIC_PROVIDER_SHIM = `#!/bin/sh
exec node "$(node -p 'require.resolve("@pulumi/pulumi/cmd/dynamic-provider")')" "$@"
`;
const KUBERNETES_PLUGIN_MAIN = `package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

func main() { provider.Serve("kubernetes", "${KUBERNETES_PLUGIN.version}", []byte("{}"), nil) }
`;

/** @type {(programs: string[], pathOf: (program: string) => string) => Record<string, string>} */
const paths = (programs, pathOf) => Object.fromEntries(programs.map((program) => [program, pathOf(program)]));

/** @type {(programs: string[], folder?: () => string) => Source} */
const installed = (programs, folder) => ({
  id: folder ? "pg_config --bindir" : "PATH",
  usable: () => programs.every((program) => which(program, folder?.())),
  provide: async () => paths(programs, (program) => which(program, folder?.())),
});

/** @type {(packages: string[], programs: string[], file?: string) => Source} */
const condaForge = (packages, programs, file) => ({
  id: `conda-forge (${packages.join(", ")})`,
  usable: () => which("micromamba"),
  async provide(dir) {
    await run("micromamba", ["create", "-y", "-p", dir, "--override-channels", "-c", "conda-forge", ...packages]);
    return paths(programs, (program) => join(dir, "bin", file ?? program));
  },
});

const hasGo = () => atLeast(ask("go", ["env", "GOVERSION"]), GO);
let compiling = Promise.resolve();

/**
 * Builds in a throwaway module, since `go install` refuses modules with `replace` lines.
 * @param {string} dir
 * @param {string} program
 * @param {{ path: string, version: string, main?: string }} from A command, or a library and the `main` that calls it.
 */
async function goBuild(dir, program, { path, version, main }) {
  const cwd = join(dir, `${program}.module`);
  const output = join(dir, program);
  // The compiler spends much of its time collecting garbage. Unlike flags, these leave Go's cache valid.
  const memory = { GOGC: "400", GOMEMLIMIT: String(Math.floor(totalmem() / 2 / availableParallelism())) };
  const go = (/** @type {string[]} */ ...args) =>
    run("go", args, { cwd, env: { CGO_ENABLED: "0", GOWORK: "off", ...memory } });
  // The Automation API checks the version.
  const stamp = main ? "" : ` -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=${version.slice(1)}`;

  mkdirSync(cwd, { recursive: true });
  await go("mod", "init", "throwaway");
  await go("get", ...(main ? [] : ["-tool"]), `${path}@${version}`);
  if (main) writeFileSync(join(cwd, "main.go"), main);
  // Downloads overlap, but builds take turns, so that each finds the packages that they share in the cache.
  compiling = compiling.then(() => go("build", "-trimpath", `-ldflags=-s -w${stamp}`, "-o", output, main ? "." : path));
  await compiling;
  rmSync(cwd, { recursive: true });
}

/** @type {Source} */
const builtPulumi = {
  id: `Go source (${PULUMI}, language host ${LANGUAGE_HOST})`,
  minutes: 6,
  usable: hasGo,
  env: { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" },
  async provide(dir) {
    await Promise.all([
      goBuild(dir, "pulumi", { path: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", version: `v${PULUMI}` }),
      goBuild(dir, "pulumi-language-nodejs", {
        path: "github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/pulumi-language-nodejs",
        version: `v${LANGUAGE_HOST}`,
      }),
    ]);
    writeFileSync(join(dir, "pulumi-resource-pulumi-nodejs"), DYNAMIC_PROVIDER_SHIM, { mode: 0o755 });
    return paths(["pulumi", "pulumi-language-nodejs", "pulumi-resource-pulumi-nodejs"], (name) => join(dir, name));
  },
};

/** @type {Record<string, Tool>} */
export const tools = {
  pulumi: {
    advice: "Install Pulumi 3.181 or later: https://www.pulumi.com/docs/install/",
    sources: [
      { ...installed(["pulumi"]), usable: () => atLeast(ask("pulumi", ["version"]), "3.181.0") },
      builtPulumi,
      {
        id: `Pulumi's installer (${PULUMI})`,
        usable: () => true,
        async provide(root) {
          const { PulumiCommand } = createRequire(import.meta.url)("@pulumi/pulumi/automation");
          return { pulumi: (await PulumiCommand.install({ root })).command };
        },
      },
    ],
  },
  "kubernetes-plugin": {
    advice: `Install Go ${GO} or later. Or install Pulumi, which downloads its plugins, and delete .tools.`,
    sources: [
      {
        id: "Pulumi, which downloads it when needed",
        usable: (sourceOf) => sourceOf("pulumi") !== builtPulumi,
        provide: async () => ({}),
      },
      {
        id: `Go source (${KUBERNETES_PLUGIN.version})`,
        minutes: 10,
        usable: hasGo,
        async provide(dir) {
          await goBuild(dir, "pulumi-resource-kubernetes", {
            path: "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider",
            version: KUBERNETES_PLUGIN.commit,
            main: KUBERNETES_PLUGIN_MAIN,
          });
          return paths(["pulumi-resource-kubernetes"], (name) => join(dir, name));
        },
      },
    ],
  },
  postgres: {
    advice: "Install the PostgreSQL server (`apt install postgresql` or `brew install postgresql`), or micromamba.",
    sources: [
      installed(POSTGRES_PROGRAMS),
      installed(POSTGRES_PROGRAMS, () => ask("pg_config", ["--bindir"])),
      condaForge(["postgresql"], POSTGRES_PROGRAMS),
    ],
  },
  // PostgreSQL 16 changed what a user with CREATEROLE may do, so logins are tested on a later one too.
  postgres17: {
    advice: "Install micromamba, or put PostgreSQL 17's `postgres` on PATH under the name postgres17.",
    sources: [installed(["postgres17"]), condaForge(["postgresql=17"], ["postgres17"], "postgres")],
  },
  minio: {
    advice: "Install micromamba, or put the MinIO server on PATH as minio.",
    sources: [installed(["minio"]), condaForge(["minio-server"], ["minio"])],
  },
  kubernetes: {
    advice: `Install micromamba, or put ${KUBERNETES_PROGRAMS.join(", ")} on PATH.`,
    sources: [
      installed(KUBERNETES_PROGRAMS),
      condaForge(["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"], KUBERNETES_PROGRAMS),
    ],
  },
  traefik: {
    advice: "Install micromamba, or put Traefik 3.7 or later on PATH.",
    sources: [installed(["traefik"]), condaForge(["traefik=3.7"], ["traefik"])],
  },
  // No programs: each link leads to a folder of CRDs. 1.1 is the last release whose routes have no timeouts.
  "gateway-api": {
    advice: "Install Go, which downloads the module that holds Gateway API's CRDs.",
    sources: [
      {
        id: `its Go module (${GATEWAY_API.join(", ")})`,
        usable: () => which("go"),
        async provide(dir) {
          const modules = GATEWAY_API.map((version) => `sigs.k8s.io/gateway-api@v${version}`);
          await run("go", ["mod", "download", ...modules], { env: { GOWORK: "off" } });
          const copies = modules.map((module, index) => {
            const copy = join(dir, GATEWAY_API[index]);
            const crds = join(ask("go", ["env", "GOMODCACHE"]), module, "config/crd/standard");
            mkdirSync(copy, { recursive: true });
            for (const file of readdirSync(crds)) copyFileSync(join(crds, file), join(copy, file));
            return [`gateway-api-${GATEWAY_API[index]}`, copy];
          });
          return Object.fromEntries(copies);
        },
      },
    ],
  },
  node24: {
    advice: "Install micromamba, or put Node.js 24 on PATH under the name node24.",
    sources: [
      installed(["node24"]),
      {
        id: "the running Node.js",
        usable: () => process.versions.node.startsWith("24."),
        provide: async () => ({ node24: process.execPath }),
      },
      condaForge(["nodejs=24"], ["node24"], "node"),
    ],
  },
};
