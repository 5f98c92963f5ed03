const { sless } = require("pulumi-sless");

const hello = new sless.Function("hello", { sourceDir: "./hello", env: { GREETING: "Hello" } });
const route = new sless.Trigger("hello", { function: hello.name, type: "http" });

// Runs during `up`, and again whenever the code changes.
const greeting = new sless.Job("greet", { function: hello.name, event: { name: "job" }, rerunOn: [hello.codeHash] });

exports.url = route.url;
exports.jobOutput = greeting.message;
