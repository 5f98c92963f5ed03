import { isDeepStrictEqual } from "node:util";
import getPort, { portNumbers } from "get-port";
import type { CloudContext } from "../core/context";
import type { Reply } from "../faults/types";
import { parseJson } from "../base/json";
import type { Pod, Result } from "../runtimes/handler-process";
import { type Call, eventOf, replyOf } from "./convention";
import { podOf } from "./deployments";
import type { SlessDialect } from "../dialects/sless";
import { type Address, subjectOf, type Workload } from "./objects";
import type { Operator } from "./operator";
import { hostOf, ingressPage, jsonError, noPods, pageNotFound, unreachable } from "./replies";

type Outcome = Result | { type: "timeout" };

const GRACE_MS = 5_000;
const FALLBACK_TIMEOUT_MS = 30_000;

const DEBUGGING_MS = 24 * 3600_000;
const FIRST_INSPECTOR_PORT = 9229;

const subPath = (pathname: string): string => `/${pathname.split("/").slice(4).join("/")}`;

/** `/fn/{namespace}/{name}`, and the way from there to a handler. */
export class FunctionProxy {
  /** A function keeps its port from pod to pod, so that a debugger finds it again. */
  private readonly inspectorPorts = new Map<string, Promise<number>>();

  constructor(
    private readonly ctx: CloudContext,
    private readonly operator: Operator,
  ) {}

  async forward(address: Address, request: Request): Promise<Reply> {
    const start = Date.now();
    const reply = await this.route(address, request);
    if (request.headers.has("x-sless-probe")) return reply;
    const { pathname, search } = new URL(request.url);
    const call = { name: address.name, method: request.method, path: subPath(pathname) + search };
    this.ctx.dev.onCall?.({ ...call, status: reply.status, ms: Date.now() - start });
    return reply;
  }

  private async route(address: Address, request: Request): Promise<Reply> {
    const route = this.operator.routes.get(address);
    if (!route) return this.absent(address);
    if (route.stale) return this.noPods(address);

    const url = new URL(request.url);
    const asked = {
      path: subPath(url.pathname),
      query: [...url.searchParams],
    };
    const call: Call = {
      method: request.method,
      ...this.ctx.dialect("sless", "passesSubPath", (passes) => (passes ? asked : { path: "/", query: [] })),
      headers: Object.fromEntries(request.headers),
      body: Buffer.from(await request.arrayBuffer()),
    };
    return this.invoke(address, call);
  }

  /** Calls the pods of a name, whether or not it has a route. */
  async invoke(address: Address, call: Call): Promise<Reply> {
    const { deployments } = this.operator;
    const pod = deployments.next(address);
    if (!pod) return this.noPods(address);
    if (!pod.image.command) return jsonError(501, `${pod.image.runtime} functions are not run by the local cloud`);

    const result = await this.callPod(address, pod, call);
    if (result.type === "returned" || result.type === "threw") deployments.noteAnswered(address, pod);
    const old = deployments.proven(address);
    if (result.type !== "crashed" || result.loadOutput === undefined || old === pod)
      return this.toReply(address, result);

    const reply = this.toReply(address, old ? await this.callPod(address, old, call) : result);
    if (!this.isLatest(address, pod)) return reply;
    // Stands in for `kubectl logs`: says why the newest pod does not load, whichever pod has answered.
    const output = Buffer.from(result.loadOutput).toString("base64");
    return { ...reply, headers: { ...reply.headers, "x-sless-local-load-error": output } };
  }

  private async callPod(address: Address, pod: Pod, call: Call): Promise<Outcome> {
    const limit = this.limitOf(address, this.ctx.peekDialect("sless", "callLimit"));
    const event =
      this.ctx.dialect("sless", "event") === "request"
        ? this.ctx.dialect("sless", "carriesListsAndBytes", (rich) => eventOf(call, rich))
        : (parseJson(call.body.toString()) ?? {});
    if (!this.ctx.dev.inspect) return this.operator.pool.call(pod, event, limit.ms);
    if (pod.image.runtime.startsWith("nodejs")) pod.inspectorPort = await this.inspectorPort(subjectOf(address));
    return this.operator.pool.call(pod, event, DEBUGGING_MS);
  }

  private inspectorPort(subject: string): Promise<number> {
    const first = FIRST_INSPECTOR_PORT + this.inspectorPorts.size;
    const port =
      this.inspectorPorts.get(subject) ?? getPort({ host: "127.0.0.1", port: portNumbers(first, first + 99) });
    this.inspectorPorts.set(subject, port);
    return port;
  }

  private toReply(address: Address, result: Outcome): Reply {
    switch (result.type) {
      case "returned": {
        const reply = this.ctx.dialect("sless", "carriesListsAndBytes", (rich) => replyOf(result.value, rich));
        return this.ctx.dialect("sless", "passesStatus", (passes) => (passes ? reply : { ...reply, status: 200 }));
      }
      case "threw":
        return jsonError(500, result.error);
      case "crashed":
        return this.noPods(address);
      case "timeout":
        return this.ctx.dialect("sless", "callLimit", (cut) => this.limitOf(address, cut)).by === "ingress"
          ? ingressPage(504, "Gateway Time-out")
          : unreachable(address, "context deadline exceeded");
    }
  }

  private workloadAt(address: Address): Workload | undefined {
    const { store } = this.operator;
    return store.get("function", address) ?? store.get("service", address);
  }

  /** Whether no other pod is on its way to replace this one. */
  isLatest(address: Address, pod: Pod): boolean {
    const workload = this.workloadAt(address);
    return workload?.image === pod.image && isDeepStrictEqual(podOf(this.ctx, workload, pod.image).env, pod.env);
  }

  private limitOf(address: Address, limit: SlessDialect["callLimit"]): { ms: number; by: "proxy" | "ingress" } {
    const workload = this.workloadAt(address);
    if (limit && workload && limit.kinds.includes(workload.kind)) return limit;
    const seconds = workload?.spec.timeoutSec;
    return { ms: seconds ? seconds * 1000 + GRACE_MS : FALLBACK_TIMEOUT_MS, by: "proxy" };
  }

  private absent(address: Address): Reply {
    const style = this.ctx.dialect("sless", "absentName");
    if (style === "502") return unreachable(address, `dial tcp: lookup ${hostOf(address)}: no such host`);
    return style === "text-404" ? pageNotFound : jsonError(404, "function not found");
  }

  private noPods(address: Address): Reply {
    return noPods(address, this.ctx.dialect("sless", "noPodsError"));
  }
}
