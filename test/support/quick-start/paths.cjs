const { join } = require("node:path");

const ROOT = join(__dirname, "../../../");
const MODULES = join(ROOT, "node_modules/");
const DIST = join(ROOT, "dist/");
const SDK = join(MODULES, "@pulumi/pulumi/");
const STARTERS = [join(SDK, "cmd/run/"), join(SDK, "cmd/dynamic-provider/"), join(DIST, "src/tools/cli/main.js")];

/** Whether a file starts a Pulumi program, its provider or our command. */
const isStarter = (path = "") => STARTERS.some((starter) => path.startsWith(starter));

module.exports = { ROOT, MODULES, DIST, SDK, isStarter };
