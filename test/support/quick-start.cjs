// The tests start Pulumi's program, its provider and our command over a thousand times, and most of a start is loading
// the same SDK. This shortens that in the checkout alone, so the tests of an installed package meet the SDK as it is.
const fs = require("node:fs");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");

const ROOT = join(__dirname, "../../");
const MODULES = join(ROOT, "node_modules/");
const SDK = join(MODULES, "@pulumi/pulumi/");
const STARTERS = [join(SDK, "cmd/run/"), join(SDK, "cmd/dynamic-provider/"), join(ROOT, "dist/src/tools/cli/main.js")];
const isStarter = (path = "") => STARTERS.some((starter) => path.startsWith(starter));

loadOnUse();
if (isStarter(process.argv[1])) {
  // As `typescript: false` in Pulumi.yaml, which the language host that we build does not read.
  if (!fs.readdirSync(".").some((name) => name.endsWith(".ts"))) delete process.env.PULUMI_NODEJS_TYPESCRIPT;
  if (process.version.startsWith("v20.")) compileLess();
}

function loadOnUse() {
  // Few processes use npm's tree reader or TypeScript.
  const late = new Map([
    [join(SDK, "runtime/closure/codePaths.js"), "@npmcli/arborist"],
    [join(SDK, "runtime/closure/parseFunction.js"), "../../typescript-shim"],
  ]);
  const requireNow = Module.prototype.require;
  Module.prototype.require = function (name) {
    // The SDK records a stack for each promise, and would look up each of its lines in a source map.
    if (name === "source-map-support/register" && isStarter(this.filename)) return {};
    if (late.get(this.filename) !== name) return requireNow.call(this, name);
    let loaded;
    return new Proxy({}, { get: (_, key) => key === "__esModule" || (loaded ??= requireNow.call(this, name))[key] });
  };
}

/** From Node 22 on, NODE_COMPILE_CACHE does the most of this. */
function compileLess() {
  // V8 rejects what was cached under other flags: Node's own modules after this, and ours once the SDK has set the first.
  for (const name of ["child_process", "crypto", "dns", "fs/promises", "http2", "https", "zlib"]) require(name);
  setFlagsFromString("--allow-natives-syntax");
  // A process of a few seconds would end before most of its optimised code had paid for itself. A check of types does not.
  const checksTypes = process.env.PULUMI_NODEJS_TYPESCRIPT && process.env.PULUMI_NODEJS_TRANSPILE_ONLY !== "true";
  if (!checksTypes) setFlagsFromString("--interrupt-budget=4000000");

  // `npm ci` removes it with what it was made from.
  const cache = join(MODULES, ".cache/compiled", process.version, checksTypes ? "checking" : "brief");
  const missing = new Map();
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (text, filename, ...rest) {
    // The program's starter uses `import()`, which a cached script cannot.
    if (!filename.startsWith(MODULES) || isStarter(filename)) return compile.call(this, text, filename, ...rest);
    const saved = join(cache, filename.slice(MODULES.length));
    const cachedData = fs.existsSync(saved) ? fs.readFileSync(saved) : undefined;
    let script;
    try {
      script = new Script(Module.wrap(text), { filename, cachedData });
    } catch {
      // An ES module.
      return compile.call(this, text, filename, ...rest);
    }
    if (!cachedData || script.cachedDataRejected) missing.set(saved, script);
    const { exports } = this;
    const load = Module.createRequire(filename);
    return script.runInThisContext().call(exports, exports, load, this, filename, dirname(filename));
  };

  // By now each script has also compiled the functions that were called.
  process.on("exit", () => {
    for (const [saved, script] of missing) {
      fs.mkdirSync(dirname(saved), { recursive: true });
      fs.writeFileSync(`${saved}.${process.pid}`, script.createCachedData());
      fs.renameSync(`${saved}.${process.pid}`, saved);
    }
  });
}
