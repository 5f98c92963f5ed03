// Compiles the package into dist/, and bundles the functions of src/pod/tasks.
import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

// TypeScript 7, which is a program and no library. The one that is installed as `typescript` is for TypeDoc and Pulumi.
const tsc = join(createRequire(import.meta.url).resolve("@typescript/native/package.json"), "../bin/tsc");
// `npm run typecheck` checks the types. As CommonJS, an `import()` becomes a `require`, which Jest can follow without a flag.
const flags = ["--noCheck", "--module", "commonjs", "--moduleResolution", "bundler"];
execFileSync(process.execPath, [tsc, ...flags], { stdio: "inherit" });
chmodSync("dist/src/tools/cli/main.js", 0o755);

// Jest cannot `require` an ES module, and tsx fails on some. So the package has these as CommonJS, and loads its own.
const ES_MODULES_ONLY = ["entities", "execa", "get-port"];
// Only the local cloud needs it, and as a dependency it would install ten times as much.
const VENDORED = [...ES_MODULES_ONLY, "selfsigned"];
for (const file of readdirSync("dist", { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".js"))) {
  const own = (/** @type {string} */ call, /** @type {string} */ name) =>
    VENDORED.includes(name) ? `require("${"../".repeat(file.split(sep).length - 1)}vendor/${name}.js")` : call;
  writeFileSync(`dist/${file}`, readFileSync(`dist/${file}`, "utf8").replace(/require\("([\w-]+)"\)/g, own));
}

await Promise.all([
  ...VENDORED.map((name) => bundle(name, `dist/vendor/${name}.js`)),
  // With `pg` inside, so that the platform's build has nothing to install.
  ...["migrations", "sql", "command", "tunnel"].map((name) =>
    bundle(`./src/pod/tasks/${name}/main.ts`, `dist/${name}-runner.js`),
  ),
]);

/** @type {(entry: string, outfile: string) => Promise<void>} */
async function bundle(entry, outfile) {
  const { metafile } = await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    platform: "node",
    target: "node20",
    external: ["pg-native"],
    metafile: true,
  });

  // Their licences ask that a copy of the code carries the notice.
  const bundled = new Set(
    Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
  );
  for (const dir of bundled) {
    const file = readdirSync(dir).find((name) => /^licen[cs]e/i.test(name));
    const { name, license, author } = JSON.parse(readFileSync(`${dir}/package.json`, "utf8"));
    const notice = file ? readFileSync(`${dir}/${file}`, "utf8") : `${license} licence, ${author.name ?? author}\n`;
    appendFileSync(outfile, `\n/*! ${name}\n${notice}*/\n`);
  }
}
