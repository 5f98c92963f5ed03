import { homedir } from "node:os";
import { join } from "node:path";

/** For what is kept for each user between clouds, and may be deleted at any time between them. */
export function cacheFolder(...parts: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-sless", ...parts);
}
