// `pulumi-sless/provider`. The forwarder in users' state requires this module, so its path and exports are frozen.
import { fstatSync } from "node:fs";
import { Diagnostics } from "./core/diagnostics";
import { createProvider } from "./core/provider";
import { Run } from "./core/run";
import { PROVIDER_SETTING } from "./core/state";
import { types } from "./types";

interface StackConfig {
  get(key: string): string | undefined;
}

let config: StackConfig | undefined;

/** Only stores the config: the host caches a provider before this has finished, and calls it once even if it throws. */
export function configure(request: { config: StackConfig }): void {
  config = request.config;
  exitWithEngine();
}

/**
 * A plugin has its own process group, and outlives an engine that is killed. It would go on working through its queue,
 * beside the run that recovers the stack. The engine holds the other end of our input for as long as it lives.
 * One that ends in order sends SIGINT first, and allows 5 seconds.
 */
function exitWithEngine(): void {
  if (!fstatSync(0).isFIFO()) return;
  let isFinishing = false;
  process.once("SIGINT", () => {
    isFinishing = true;
    void run.finish().finally(() => process.exit(0));
  });
  // Node reports a signal after the input's end, when both have come.
  process.stdin.once("end", () => setImmediate(() => isFinishing || process.exit(1)));
  process.stdin.resume().unref();
}

const diagnostics = new Diagnostics(process.argv.at(-1)!);
const run = new Run({ config: (key) => config?.get(key), env: process.env }, (line, about) =>
  diagnostics.print(line, about),
);
const provider = createProvider(run, types);

function served<Args extends unknown[], Result>(method: (...args: Args) => Promise<Result>): typeof method {
  return async (...args) => {
    // A `Provider`'s own process has none of its settings, and would use the environment's account.
    const name = config?.get(PROVIDER_SETTING);
    if (name !== undefined) {
      throw new Error(
        `The Provider "${name}" cannot be set by \`transforms\`, or under the key "pulumi-nodejs". Write providers: [provider] on the resource's parent.`,
      );
    }
    return method(...args).finally(() => diagnostics.flush());
  };
}

export const check = served(provider.check);
export const diff = served(provider.diff);
export const create = served(provider.create);
export const update = served(provider.update);
export const read = served(provider.read);
const remove = served(provider.delete);
export { remove as delete };
