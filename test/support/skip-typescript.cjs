// What `typescript: false` in Pulumi.yaml does, which the language host that we build ignores.
// Loading the compiler for a JavaScript program is a quarter of a run.
if (!require("node:fs").existsSync("index.ts")) delete process.env.PULUMI_NODEJS_TYPESCRIPT;
