// What the cloud tells its stand-ins for sless's runtimes, server.js and server.py.
import type { RuntimeStyle } from "../dialects/sless";

/**
 * A host's one argument, as JSON. With a port it serves. Without one it runs a job: it reads the event from its standard
 * input, writes the result to descriptor 3, and exits with 1 if the handler throws.
 */
export type HostSettings = (RuntimeStyle & { port: number }) | { port?: undefined };
