import { formatDuration } from "../../../../base/duration";
import { isHtml, isSuccess, type Reply } from "../../../../base/http/send";
import { errorOf } from "../../../../clients/sless/api";
import { TEXTS } from "../../../../clients/sless/assumptions";
import type { WorkloadKind } from "../../../../clients/sless/wire";
import { confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { DOLLARS, type Echo, echoIn } from "./handler";
import { describe, type Probe } from "./probe";

/** The throwaway handler never answers 404 itself. */
export const isAbsent = (reply: Reply): boolean => reply.status === 404 || TEXTS.noSuchHost.test(reply.text);

/** The probes that go through /fn. */
export class Calls {
  arePossible = false;
  event: unknown;

  constructor(private readonly probe: Probe) {}

  /** Asks for a name that nobody has. */
  async probeProxy(name: string): Promise<Verdict> {
    const { findings } = this.probe;
    const reply = await this.probe.call(name);
    if ([401, 403].includes(reply.status)) {
      findings.note("A1", unfixable(`/fn gives ${reply.status} without the token, which the client never sends there`));
      findings.excuse("sless", "/fn cannot be called");
      return notChecked("/fn cannot be called");
    }
    if (!isAbsent(reply) || isHtml(reply))
      return unfixable(`an absent name gives ${describe(reply)}, not the proxy's 404`);
    this.arePossible = true;
    findings.note("A1", confirmed("/fn asks for none"));
    return reply.status === 404 && errorOf(reply) ? confirmed() : tolerated(`an absent name gives ${describe(reply)}`);
  }

  /** Waits for a built workload to answer. Undefined, with a finding, if it does not. */
  async awaitEcho(kind: WorkloadKind, name: string): Promise<Echo | undefined> {
    const { findings, pace } = this.probe;
    if (!this.arePossible) return undefined;
    let reply!: Reply;
    await this.probe.watch(pace.settleMs, async () => isSuccess((reply = await this.probe.call(name))));
    const echo = echoIn(reply);
    if (!isSuccess(reply)) {
      findings.note(
        "A6",
        unfixable(`a ${kind} still gives ${describe(reply)} ${formatDuration(pace.settleMs)} after Ready`),
      );
    } else if (!echo) {
      findings.note(
        "A15",
        tolerated(`what a handler with no wrapper returns is not the JSON body: a call gives ${describe(reply)}`),
      );
    } else {
      if (echo.module !== "probe") {
        // A deployment gives a service SLESS_ENTRYPOINT itself, which is enough where functions obey theirs.
        const verdict = kind === "service" ? tolerated : unfixable;
        findings.note("A15", verdict(`a ${kind} runs handler.handle, whatever its entrypoint`));
      }
      if (!echo.hasVariable) findings.note("A17", unfixable(`variables do not reach a ${kind}'s handler`));
    }
    return echo;
  }

  /** Only a handler with `wrapper: false` depends on its shape, so it is printed and not judged. */
  async recordEvent(name: string): Promise<void> {
    this.event = echoIn(await this.probe.call(name, { hello: "world" }, "/sub/path?colour=teal"))?.event;
  }
}

/** What becomes of a variable on its way to the pod. */
export function judgeDollars({ dollars }: Echo): Verdict {
  if (dollars === undefined) return notChecked("variables do not reach the handler");
  if (dollars === DOLLARS) return tolerated("values arrive as they are, and so do those that the wrapper decodes");
  return confirmed(`"${DOLLARS}" arrives as "${dollars}"`);
}
