import { formatDuration } from "../../../../base/duration";
import { isHtml, isSuccess, type Reply } from "../../../../base/http/send";
import { isJson } from "../../../../clients/nubes/wire";
import { errorOf } from "../../../../clients/sless/api";
import { TEXTS } from "../../../../clients/sless/assumptions";
import type { WorkloadKind } from "../../../../clients/sless/wire";
import { confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { type Echo, echoIn } from "./handler";
import { describe, type Probe } from "./probe";

const EVENT_KEYS = ["method", "path", "query", "headers", "body"];
const ORDERED_STATUS = 418;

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
      findings.note("A15", unfixable(`what a handler returns is not the JSON body: a call gives ${describe(reply)}`));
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

  async probeRequest(name: string): Promise<Verdict> {
    const { probe } = this;
    const reply = await probe.call(name, { hello: "world" }, "/sub/path?colour=teal");
    const { event } = echoIn(reply) ?? {};
    if (event === undefined) return tolerated(`a sub-path gives ${describe(reply)}, so leave out probe.path`);
    this.event = event;

    const missing = EVENT_KEYS.filter((key) => !(isJson(event) && key in event));
    const shape = `the event has no ${missing.join(", ")}, unlike the local cloud's: write your handlers for the real one`;
    probe.findings.note("A15", missing.length > 0 ? tolerated(shape) : confirmed("the event is the request"));
    const text = JSON.stringify(event);
    if (!text.includes("/sub/path") || !text.includes("teal")) {
      probe.findings.note("A24", tolerated("a handler does not see the sub-path and the query"));
    }
    const { status } = await probe.call(name, { order: `doctor-status-${ORDERED_STATUS}` });
    return status === ORDERED_STATUS
      ? confirmed()
      : tolerated(`a handler's statusCode ${ORDERED_STATUS} arrives as ${status}`);
  }
}
