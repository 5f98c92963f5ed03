// Keeps where each `require` led, and what V8 compiled there. From Node 22 on, NODE_COMPILE_CACHE does the most of this.
const fs = require("node:fs");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");
const { DIST, MODULES, ROOT, isStarter } = require("./paths.cjs");

// V8 rejects what was cached under other flags: Node's own modules after this, and ours once the SDK has set the first.
for (const name of ["child_process", "crypto", "dns", "fs/promises", "http2", "https", "zlib"]) require(name);
setFlagsFromString("--allow-natives-syntax");
// A process of a few seconds would end before most of its optimised code had paid for itself. A check of types does not.
const checksTypes = process.env.PULUMI_NODEJS_TYPESCRIPT && process.env.PULUMI_NODEJS_TRANSPILE_ONLY !== "true";
if (!checksTypes) setFlagsFromString("--interrupt-budget=4000000");

// V8 knows a source by its length alone, so each build has a cache of its own. A changed lock brings a new build.
const CACHES = join(MODULES, ".cache/compiled");
const build = String(fs.statSync(join(DIST, "src/index.js")).mtimeMs);
const cache = join(CACHES, build, process.version, checksTypes ? "checking" : "brief");
const isOfBuild = (path) => path?.startsWith(MODULES) || path?.startsWith(DIST);
/** By its path, what gives the content of each file that the cache lacks. */
const missing = new Map();

const index = join(cache, "resolved.json");
const resolved = fs.existsSync(index) ? JSON.parse(fs.readFileSync(index, "utf8")) : {};
const resolve = Module._resolveFilename;
Module._resolveFilename = function (name, parent, isMain, options) {
  const isLasting = !options && isOfBuild(parent?.filename);
  const known = isLasting && resolved[parent.filename]?.[name];
  if (known) return known;
  const found = resolve.call(this, name, parent, isMain, options);
  if (isLasting && isOfBuild(found)) {
    (resolved[parent.filename] ??= {})[name] = found;
    missing.set(index, () => JSON.stringify(resolved));
  }
  return found;
};

const compile = Module.prototype._compile;
Module.prototype._compile = function (text, filename, ...rest) {
  // The program's starter uses `import()`, which a cached script cannot.
  if (!isOfBuild(filename) || isStarter(filename)) return compile.call(this, text, filename, ...rest);
  const saved = join(cache, filename.slice(ROOT.length));
  const cachedData = fs.existsSync(saved) ? fs.readFileSync(saved) : undefined;
  let script;
  try {
    script = new Script(Module.wrap(text), { filename, cachedData });
  } catch {
    // An ES module.
    return compile.call(this, text, filename, ...rest);
  }
  if (!cachedData || script.cachedDataRejected) missing.set(saved, () => script.createCachedData());
  const { exports } = this;
  const load = Module.createRequire(filename);
  return script.runInThisContext().call(exports, exports, load, this, filename, dirname(filename));
};

// By now each script has also compiled the functions that were called.
process.on("exit", () => {
  if (!fs.existsSync(join(CACHES, build))) {
    fs.mkdirSync(join(CACHES, build), { recursive: true });
    const earlier = fs.readdirSync(CACHES).filter((name) => name !== build);
    for (const name of earlier) fs.rmSync(join(CACHES, name), { recursive: true, force: true });
  }
  for (const [saved, content] of missing) {
    fs.mkdirSync(dirname(saved), { recursive: true });
    fs.writeFileSync(`${saved}.${process.pid}`, content());
    fs.renameSync(`${saved}.${process.pid}`, saved);
  }
});
