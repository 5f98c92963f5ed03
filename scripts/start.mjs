// Usage: npm start [-- postgres]. Deploys an example to the local cloud with real Pulumi, uses it and removes it.
import assert from "node:assert";
import { createRequire } from "node:module";
import { join } from "node:path";
import { prepare } from "./setup.mjs";
import { root } from "./shell.mjs";

/** The examples that store notes. */
const EXAMPLES = ["app", "postgres"];
const NOTE = "Written through the function's URL";

/** @type {(text: string) => void} */
const heading = (text) => console.log(`\n== ${text}\n`);

/** @type {(method: string, url: string, body?: string) => Promise<{ status: number, text: string }>} */
async function call(method, url, body) {
  const response = await fetch(url, { method, body });
  const text = await response.text();
  console.log(`${method} ${url}\n  ${response.status} ${text}`);
  return { status: response.status, text };
}

/** @type {(example: string, interrupted: AbortSignal) => Promise<void>} */
async function demonstrate(example, interrupted) {
  const require = createRequire(import.meta.url);
  const { startLocalCloud } = require("../dist/src/tools/local-cloud");
  const { Deployment } = require("../dist/src/tools/testing/deployment");

  heading("Starting the local cloud");
  const cloud = await startLocalCloud();
  console.log(`sless  ${cloud.env.SLESS_ENDPOINT}\nNubes  ${cloud.env.NUBES_ENDPOINT}`);
  let deployment;
  try {
    const onOutput = (/** @type {string} */ text) => process.stdout.write(text);
    const options = { dir: join(root, "examples", example), cloud, onOutput };
    // Everything goes with the local cloud, so Ctrl-C need not wait for Pulumi's steps.
    deployment = await Deployment.open(options, { cancel: interrupted, abandon: interrupted });
    // A test environment has no backups and deletes its data. This is to show what a real stack does.
    await deployment.stack.scratch.run(["config", "rm", "sless:throwaway", `--stack=${deployment.stack.name}`]);

    heading(`pulumi up, in examples/${example}`);
    await deployment.up();
    const { url } = await deployment.stack.outputs({ showSecrets: true });

    heading("Writing a row, and reading it back");
    await call("POST", url, NOTE);
    assert((await call("GET", url)).text.includes(NOTE), "The row did not come back.");

    heading("pulumi destroy");
    await deployment.destroy();

    heading("The URL is gone");
    assert((await call("GET", url)).status === 404, "The URL should answer 404.");
  } finally {
    deployment?.close();
    await cloud.stop();
  }
}

const interruption = new AbortController();
try {
  const [example = EXAMPLES[0]] = process.argv.slice(2);
  assert(EXAMPLES.includes(example), `Usage: npm start [-- ${EXAMPLES.join("|")}]`);
  // The examples need no plugin, but Pulumi would find the platform's SDKs in this checkout and download theirs.
  const { env } = await prepare(["pulumi", "postgres"]);
  Object.assign(process.env, env, { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());
  await demonstrate(example, interruption.signal);
} catch (error) {
  const { message, shown, summary } = /** @type {Error & { shown?: boolean, summary?: string }} */ (error);
  console.error(interruption.signal.aborted ? "\nInterrupted. Nothing is left running." : shown ? summary : message);
  process.exitCode = interruption.signal.aborted ? 130 : 1;
}
