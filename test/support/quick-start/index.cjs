// The tests start Pulumi's program, its provider and our command over a thousand times, and most of a start is loading
// the same code. This shortens that in the checkout alone, so the tests of an installed package meet the SDK as it is.
const fs = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
const { MODULES, SDK, isStarter } = require("./paths.cjs");

loadOnUse();
if (isStarter(process.argv[1])) {
  // As `typescript: false` in Pulumi.yaml, which the language host that we build does not read.
  if (!fs.readdirSync(".").some((name) => name.endsWith(".ts"))) delete process.env.PULUMI_NODEJS_TYPESCRIPT;
  if (process.version.startsWith("v20.")) require("./compile-less.cjs");
}
if (process.argv[1]?.startsWith(join(SDK, "cmd/run/"))) leaveDebuggerOff();

function loadOnUse() {
  // What a file requires, and few processes use.
  const late = new Map([
    [join(SDK, "index.js"), /^\.\/automation$/],
    [join(SDK, "cmd/run/tracing.js"), /^@opentelemetry\/(?!api$)/],
    [join(SDK, "runtime/closure/codePaths.js"), /^(@npmcli\/arborist|normalize-package-data)$/],
    [join(SDK, "runtime/closure/parseFunction.js"), /typescript-shim$/],
    [join(SDK, "runtime/manifest.js"), /^js-yaml$/],
    ...["classic/external", "core/index"].map((file) => [join(MODULES, `zod/v4/${file}.cjs`), /locales\/index/]),
  ]);
  const requireNow = Module.prototype.require;
  Module.prototype.require = function (name) {
    // The SDK records a stack for each promise, and would look up each of its lines in a source map.
    if (name === "source-map-support/register" && isStarter(this.filename)) return {};
    if (!late.get(this.filename)?.test(name)) return requireNow.call(this, name);
    let loaded;
    const member = (key) => (loaded ??= requireNow.call(this, name))[key] ?? (key === "default" ? loaded : undefined);
    return new Proxy({}, { get: (_, key) => key === "__esModule" || member(key) });
  };
}

/** The SDK has V8 report every script, only to name a file when it cannot serialise a function. */
function leaveDebuggerOff() {
  const { prototype } = require("node:inspector").Session;
  const { post } = prototype;
  prototype.post = function (method, ...rest) {
    return method === "Debugger.enable" ? rest[0]() : post.call(this, method, ...rest);
  };
}
