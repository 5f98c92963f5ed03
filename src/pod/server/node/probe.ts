// The user's probe, run inside the pod, so that a release that fails it never takes the old one's place.
import type { Probe } from "../../protocol/wrapper";
import type { Progress } from "./apps/app";
import { CookieJar } from "./route/cookies";
import { type CallSelf, MAX_HOPS, methodAfter } from "./route/redirects";
import type { Route } from "./route/route";

const TIMEOUT_MS = 30_000;

/** Returns why the app does not pass, or nothing. A redirect passes if it, or a reply that it leads to, is as expected. */
export async function runProbe(
  { method = "GET", path = "", expectStatus, expectBody = "" }: Probe,
  route: Route,
  callSelf: CallSelf,
  progress: Progress,
): Promise<string | undefined> {
  const { pathname, search } = new URL(`http://pod/${path.replace(/^\//, "")}`);
  // Without the query, which may hold a key.
  const name = `the probe ${method} ${pathname}`;
  if (!progress.why.startsWith(name)) progress.why = `${name} has had no answer yet.`;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const jar = new CookieJar();
  try {
    for (let hop = 0, next = { method, path: pathname + search }; ; hop++) {
      const headers = { host: route.host, "user-agent": "pulumi-sless-probe", "x-sless-probe": "1" };
      const reply = await callSelf({ ...next, signal, headers: { ...headers, ...jar.headerFor(next.path) } });
      const { statusCode: status = 0, headers: replied } = reply;
      const isRightStatus = status === (expectStatus ?? status);
      const passes = isRightStatus && (await includes(reply.setEncoding("utf8"), expectBody));
      reply.destroy();
      if (passes) return undefined;

      const nextMethod = methodAfter(status, next.method);
      if (!nextMethod || !replied.location?.match(/^\/(?!\/)/) || hop === MAX_HOPS) {
        return `${name} answers ${status}, ${isRightStatus ? "but its reply lacks probe.expectBody" : `not ${expectStatus}`}.`;
      }
      jar.store(replied["set-cookie"] ?? []);
      next = { method: nextMethod, path: replied.location.split("#")[0]! };
    }
  } catch (error) {
    return `${name} failed: ${signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : (error as Error).message}.`;
  }
}

async function includes(body: AsyncIterable<string>, wanted: string): Promise<boolean> {
  let tail = "";
  if (wanted) for await (const text of body) if ((tail = tail.slice(-wanted.length) + text).includes(wanted)) break;
  return tail.includes(wanted);
}
