import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { CloudContext } from "../core/context";
import { type Call, type Gateway, type HeaderList, type Relayed, toRelayed } from "../core/gateway";
import type { SlessDialect } from "../dialects/sless";
import type { Reply } from "../faults/types";
import { errorReply, Refusal, requireToken } from "./errors";
import { type Connection, goRequest, type Outbound, roundTrip } from "./go-client";
import { endToEnd, forwardedHeaders } from "./ingress";
import type { Address, Workload } from "./objects";
import type { Operator } from "./operator";
import { hostOf, ingressPage, jsonError, noPods, pageNotFound, unreachable } from "./replies";

const GRACE_MS = 5_000;
const FALLBACK_TIMEOUT_MS = 30_000;
const DEBUGGING_MS = 24 * 3600_000;
const NEWEST_TIMEOUT_MS = 2_000;

const ROUTE = /^\/fn\/([^/?]+)\/([^/?]+)\/?(.*)$/s;
const SERVICE = /^([^.]+)\.sless-fn-([^.]+)\.svc\.cluster\.local:8080$/;
const LOOPBACK = /^(?:127\.0\.0\.1|localhost):(\d+)$/;

/** Stands in for `kubectl logs`: the last output of a newest pod that has exited before it got ready, in base64. */
const LOAD_ERROR_HEADER = "x-sless-local-load-error";

/** How far a pod has come. Once it is `ready`, it gets the calls. */
export type PodPhase = "starting" | "ready" | "exited";

const serviceOf = (address: Address): string => `${hostOf(address)}:8080`;

async function readReply({ status, headers, body }: Relayed): Promise<Reply> {
  const fields = Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value]));
  return { status, headers: fields, body: await text(body) };
}

/** `/fn/{namespace}/{name}`, and the other ways to a pod. */
export class FunctionProxy implements Gateway {
  constructor(
    private readonly ctx: CloudContext,
    private readonly operator: Operator,
  ) {}

  serves(target: string): boolean {
    return ROUTE.test(target);
  }

  carriesUpgrade({ url, headers }: IncomingMessage): boolean {
    const isWebSocket = this.serves(url!) && headers.upgrade?.toLowerCase() === "websocket";
    return isWebSocket && this.ctx.dialect("sless", "proxy") === "transparent";
  }

  async forward(call: Call): Promise<Relayed> {
    const start = Date.now();
    const { method, url, headers } = call.incoming;
    const [, namespace = "", name = "", rest] = ROUTE.exec(url!)!;
    const [address, path] = [{ namespace, name }, `/${rest}`];
    const reply = await this.route(address, path, call).catch((error: Error) => toRelayed(errorReply(error)));
    if (!headers["x-sless-probe"]) {
      this.ctx.dev.onCall?.({ name, method: method!, path, status: reply.status, ms: Date.now() - start });
    }
    return { ...reply, headers: [...reply.headers, ...Object.entries(this.loadError(address))] };
  }

  /** As a CronJob's pod does it: with no proxy and no route, and late enough for a pod that is starting. */
  async callOnSchedule(address: Address): Promise<Reply> {
    const outbound = { method: "POST", host: serviceOf(address), target: "/", headers: [] };
    const reply = await this.send(address, outbound, roundTrip, true).then(readReply, errorReply);
    return { ...reply, headers: { ...reply.headers, ...this.loadError(address) } };
  }

  phaseOfNewest(address: Address): PodPhase {
    const pod = this.isLatest(address) ? this.operator.deployments.newest(address) : undefined;
    if (!pod) return "starting";
    if (!pod.spec.image.start) return "ready";
    if (pod.loadError !== undefined) return "exited";
    pod.wake();
    return pod.isReady ? "ready" : "starting";
  }

  async callNewest(address: Address, headers: Record<string, string>): Promise<Reply | undefined> {
    const pod = this.operator.deployments.newest(address);
    if (!pod?.endpoint || !this.isLatest(address)) return undefined;
    const { port } = pod.endpoint;
    const signal = AbortSignal.timeout(NEWEST_TIMEOUT_MS);
    const outbound = {
      method: "OPTIONS",
      host: serviceOf(address),
      target: "/",
      headers: Object.entries(headers),
      signal,
    };
    const dial = async (): Promise<Connection> => ({ port, agent: false, release: pod.hold() });
    return roundTrip(outbound, dial)
      .then(readReply)
      .catch(() => undefined);
  }

  private async route(address: Address, path: string, call: Call): Promise<Relayed> {
    const { ctx } = this;
    const { incoming, body, isUpgrade, abandoned } = call;
    requireToken(ctx, "/fn", incoming.headers.authorization);
    const route = this.operator.routes.get(address);
    if (!route) throw new Refusal(this.absent(address));
    if (route.stale) throw new Refusal(this.noPods(address));

    const isTransparent = ctx.dialect("sless", "proxy") === "transparent";
    const headers: HeaderList = forwardedHeaders(incoming);
    if (isTransparent && incoming.headers.host) headers.unshift(["Host", incoming.headers.host]);
    if (isUpgrade) headers.push(["Connection", "Upgrade"], ["Upgrade", "websocket"]);
    const target = ctx.dialect("sless", "passesSubPath", (passes) => (passes ? path : "/"));
    const outbound = { method: incoming.method!, host: serviceOf(address), target, headers, body, signal: abandoned };

    const reply = await this.send(address, outbound, isTransparent ? roundTrip : goRequest);
    if (reply.status === 101) return reply;
    const status = ctx.dialect("sless", "passesStatus", (passes) => (passes ? reply.status : 200));
    return { status, headers: endToEnd(reply.headers), body: reply.body };
  }

  /** The time limit starts once there is a pod, and covers the reply's whole body. A failure throws a `Refusal`. */
  private async send(
    address: Address,
    outbound: Omit<Outbound, "signal"> & { signal?: AbortSignal },
    client: typeof roundTrip,
    isScheduled = false,
  ): Promise<Relayed> {
    const { ctx } = this;
    const limitMs = ctx.dev.inspect ? DEBUGGING_MS : this.limitOf(address, ctx.peekDialect("sless", "callLimit")).ms;
    const end = new AbortController();
    if (outbound.signal?.aborted) end.abort();
    outbound.signal?.addEventListener("abort", () => end.abort());
    let timeout: Reply | undefined;
    let cancelTimeout: (() => void) | undefined;
    const dial = async (host: string): Promise<Connection> => {
      const connection = await this.dial(host, isScheduled);
      cancelTimeout ??= ctx.after(limitMs, () => {
        timeout = this.timedOut(address);
        end.abort();
      });
      return connection;
    };
    try {
      const reply = await client({ ...outbound, signal: end.signal }, dial);
      reply.body.once("close", () => cancelTimeout?.());
      end.signal.addEventListener("abort", () => reply.body.destroy(new Error("the call was cut")));
      return reply;
    } catch (error) {
      cancelTimeout?.();
      if (error instanceof Refusal) throw error;
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === "ECONNREFUSED") throw new Refusal(noPods(address, "connection refused"));
      throw new Refusal(timeout ?? unreachable(address, code === "ECONNRESET" ? "EOF" : message));
    }
  }

  private async dial(host: string, isScheduled: boolean): Promise<Connection> {
    const loopback = LOOPBACK.exec(host);
    if (loopback) return { port: Number(loopback[1]), agent: false, release: () => {} };
    const [, name, namespace] = SERVICE.exec(host) ?? [];
    if (!name || !namespace) throw new Error(`the local cloud follows no redirect to http://${host}`);

    const address = { namespace, name };
    const { deployments, routes } = this.operator;
    if (!isScheduled && !routes.get(address)) throw new Error(`dial tcp: lookup ${hostOf(address)}: no such host`);
    const image = deployments.newest(address)?.spec.image;
    if (image && !image.start)
      throw new Refusal(jsonError(501, `${image.runtime} functions are not run by the local cloud`));
    const lease = await deployments.lease(address, isScheduled);
    if (!lease) throw new Refusal(this.noPods(address));
    return lease;
  }

  private loadError(address: Address): Record<string, string> {
    const output = this.operator.deployments.newest(address)?.loadError;
    if (output === undefined || !this.isLatest(address)) return {};
    return { [LOAD_ERROR_HEADER]: Buffer.from(output).toString("base64") };
  }

  /** Whether no other pod is on its way to replace the newest. */
  private isLatest(address: Address): boolean {
    const { deployments } = this.operator;
    return (
      !deployments.isRolling(address) && this.workloadAt(address)?.image === deployments.newest(address)?.spec.image
    );
  }

  private workloadAt(address: Address): Workload | undefined {
    const { store } = this.operator;
    return store.get("function", address) ?? store.get("service", address);
  }

  private limitOf(address: Address, limit: SlessDialect["callLimit"]): { ms: number; by: "proxy" | "ingress" } {
    const workload = this.workloadAt(address);
    if (limit && workload && limit.kinds.includes(workload.kind)) return limit;
    const seconds = workload?.spec.timeoutSec;
    return { ms: seconds ? seconds * 1000 + GRACE_MS : FALLBACK_TIMEOUT_MS, by: "proxy" };
  }

  private timedOut(address: Address): Reply {
    return this.ctx.dialect("sless", "callLimit", (cut) => this.limitOf(address, cut)).by === "ingress"
      ? ingressPage(504, "Gateway Time-out")
      : unreachable(address, "context deadline exceeded");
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
