// What the cloud tells its stand-ins for sless's runtimes, server.js and server.py.

/** The ways in which a runtime may be written, none of which is known (A15). */
export interface RuntimeStyle {
  /**
   * `body` hands the handler the request's JSON body, and answers 200 with the result. `aws` passes the whole request and
   * honours a `statusCode`. `aws-text` does so without lists and bytes.
   */
  event: "body" | "aws" | "aws-text";
  /** When the entrypoint is loaded. Only Python has another thread to load it on; Node then loads it after it listens. */
  loads: "before-listen" | "after-listen" | "on-thread" | "in-child";
  /** Whether Python's server gives each call a thread. */
  threads: boolean;
}

/**
 * A host's one argument, as JSON. With a port it serves. Without one it runs a job: it reads the event from its standard
 * input, writes the result to descriptor 3, and exits with 1 if the handler throws.
 */
export type HostSettings = (RuntimeStyle & { port: number }) | { port?: undefined };
