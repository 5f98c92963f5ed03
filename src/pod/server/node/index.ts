// What the platform loads in place of a Node handler. src/artifact/node/wrap.ts bundles it into each upload.
import { findRunRequest } from "../../protocol/command";
import { findStartCheck, type RevisionAnswer, STARTED } from "../../protocol/questions";
import { decodeEnvironment } from "../../protocol/variables";
import { ROUTE_VARIABLE, type WrapperSettings } from "../../protocol/wrapper";
import { runJob } from "./apps/module";
import { installAuthorities } from "./authorities";
import { Front } from "./front";
import { keepToLoopback } from "./listen/loopback";
import { keepOutput } from "./output";
import { takePort } from "./listen/port";
import { asksForRevision, hasHash, revisionHere } from "./questions";
import { runRequested } from "./run";
import { drainOnSigterm } from "./shutdown";

// The Node processes of a private function's command get this file by `--require`.
if (module.isPreloading) keepToLoopback();

/**
 * Returns the `handle` that the runtime asks for. In a pod the runtime never gets to call it, since the wrapper takes its
 * server. The user's code is not loaded until it is clear which of the two this is.
 */
export function wrap(settings: WrapperSettings): (event: unknown, ...rest: unknown[]) => Promise<unknown> {
  const { env } = process;
  decodeEnvironment();
  installAuthorities(env);
  env.NODE_ENV ??= "production";
  if (env[ROUTE_VARIABLE]) env.FUNCTION_URL ??= env[ROUTE_VARIABLE];

  takePort((server) => {
    const front = new Front(settings, keepOutput());
    drainOnSigterm(front);
    front.serveOn(server);
  });

  return async (event, ...rest) => {
    if (asksForRevision(event)) {
      return { revision: revisionHere(settings), ready: false, lacksPort: true } satisfies RevisionAnswer;
    }
    const check = findStartCheck(event);
    if (check) return checkStart(settings, check);
    const request = findRunRequest(event);
    if (request) return runRequested(settings, request);
    if (settings.tokenHash)
      throw new Error("This function is private, so it runs only for an HTTP call with its token.");
    if ("command" in settings.app) throw new Error("This function is a web server, so a job cannot run it.");
    return runJob(settings.app, event, ...rest);
  };
}

async function checkStart(settings: WrapperSettings, { key, waitMs }: { key: string; waitMs: number }): Promise<never> {
  if (!hasHash(key, settings.keyHash)) throw new Error("The start check lacks this function's key.");
  const { start } = new Front(settings);
  await start.readyWithin(waitMs);
  if (!start.isReady) start.fail(start.why);
  console.log(STARTED);
  // The app's pools and timers would keep the job running.
  process.exit(0);
}
