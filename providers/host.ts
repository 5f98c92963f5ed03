// `pulumi-sless/provider`. The forwarder in users' state requires this module, so its path and exports are frozen.
import { createProvider } from "./core/provider";
import { Run } from "./core/run";
import { types } from "./types";

interface StackConfig {
  get(key: string): string | undefined;
}

let config: StackConfig | undefined;

/** Only stores the config: the host caches a provider before this has finished, and calls it once even if it throws. */
export function configure(request: { config: StackConfig }): void {
  config = request.config;
}

const run = new Run({ config: (key) => config?.get(key), env: process.env }, console.log);
const provider = createProvider(run, types);
const remove = provider.delete;

export const { check, diff, create, update, read } = provider;
export { remove as delete };
