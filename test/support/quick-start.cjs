// The tests start Pulumi's program and provider about a thousand times, and most of a start is loading the same SDK.
// This shortens that for the checkout's node_modules alone, so the tests of an installed package meet the SDK as it is.
const fs = require("node:fs");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { Script } = require("node:vm");

const MODULES = join(__dirname, "../../node_modules/");
// `npm ci` removes it with what it was made from.
const CACHE = join(MODULES, ".cache/compiled", process.version);
// The first of these uses `import()`, which a cached script cannot.
const STARTERS = /@pulumi\/pulumi\/cmd\/(run|dynamic-provider)\b/;

// The SDK loads npm's tree reader and TypeScript at its start, and few processes use either.
const LOADED_ON_USE = new Map([
  [join(MODULES, "@pulumi/pulumi/runtime/closure/codePaths.js"), "@npmcli/arborist"],
  [join(MODULES, "@pulumi/pulumi/runtime/closure/parseFunction.js"), "../../typescript-shim"],
]);
const requireNow = Module.prototype.require;
Module.prototype.require = function (name) {
  if (LOADED_ON_USE.get(this.filename) !== name) return requireNow.call(this, name);
  let loaded;
  return new Proxy({}, { get: (_, key) => key === "__esModule" || (loaded ??= requireNow.call(this, name))[key] });
};

// What NODE_COMPILE_CACHE does from Node 22 on.
if (STARTERS.test(process.argv[1] ?? "")) {
  // The SDK sets this half-way through its loading, and V8 rejects what was cached under other flags.
  require("node:v8").setFlagsFromString("--allow-natives-syntax");
  const missing = new Map();
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (text, filename, ...rest) {
    if (!filename.startsWith(MODULES) || STARTERS.test(filename)) return compile.call(this, text, filename, ...rest);
    const saved = join(CACHE, filename.slice(MODULES.length));
    const cachedData = fs.existsSync(saved) ? fs.readFileSync(saved) : undefined;
    let script;
    try {
      script = new Script(Module.wrap(text), { filename, cachedData });
    } catch {
      // An ES module.
      return compile.call(this, text, filename, ...rest);
    }
    if (!cachedData) missing.set(saved, script);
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
