import { homedir } from "node:os";
import { join } from "node:path";

/** Where this package keeps things for each user. The local cloud imports only itself, and so has its own copy of this. */
export function cacheFolder(...parts: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-sless", ...parts);
}
