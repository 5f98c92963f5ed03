import { Hono } from "hono";
import type { CloudContext } from "../core/context";
import type { Facts, Look, Reply, SeenRequest } from "../faults/types";
import { parseJson } from "../base/json";
import { type ApiServer, toResponse } from "../core/server";
import { kindAt, managementApi } from "./api";
import { errorReply, requireToken, unknownRoute } from "./errors";
import { type Address, type Kind, type Kinds, targetOf, type Trigger } from "./objects";
import { Operator } from "./operator";
import { FunctionProxy, type PodPhase } from "./proxy";
import { Tenants } from "./tenants";

export interface Sless extends ApiServer {
  tenants: Tenants;
  /** The variables of each function and service. */
  variables(): Record<string, string>[];
  /** Starts a function's newest pod if it is asleep. One that is still to come counts as starting. */
  phaseOfNewest(address: Address): PodPhase;
  /** Calls that pod, ready or not, and with or without a route. Undefined if it does not answer. */
  callNewest(address: Address, headers: Record<string, string>): Promise<Reply | undefined>;
  /** The origin of the pod that gets a name's calls, to call it with no proxy between. That pod then never sleeps. */
  podOrigin(namespace: string, name: string): Promise<string>;
  /** Fires a cron trigger now, or once its function's new pod has started, and returns the answer. */
  fireCron(namespace: string, name: string): Promise<Reply>;
  /** Removes a finished job, as the platform might after a while. */
  cleanUpJob(namespace: string, name: string): void;
  /** Routes that belong to no object, or that select no pods. */
  leakedRoutes(): Address[];
  /** Deletes a route's Service and Ingress by hand. An object that still wants them makes them anew. */
  removeRoute(namespace: string, name: string): void;
}

export function createSless(ctx: CloudContext): Sless {
  const tenants = new Tenants(ctx);
  const operator = new Operator(ctx, fire);
  const proxy = new FunctionProxy(ctx, operator);
  const { store, routes } = operator;

  async function fire(trigger: Trigger): Promise<Reply> {
    const { namespace, name } = trigger;
    const reply = await proxy
      .callOnSchedule(targetOf(trigger))
      .catch((error: Error) => ({ status: 500, body: { error: error.message } }));
    if (reply.status >= 400)
      ctx.log({ namespace, name, text: `${trigger.function} answered ${reply.status}` }, trigger.function);
    return reply;
  }

  function existing<K extends Kind>(kind: K, namespace: string, name: string): Kinds[K] {
    const object = store.get(kind, { namespace, name });
    if (!object) throw new Error(`There is no ${kind} "${name}" in namespace "${namespace}".`);
    return object;
  }

  const app = new Hono()
    .route("/v1/namespaces/:namespace", managementApi(ctx, operator, tenants))
    // Only the local cloud has this route.
    .get("/local/journal", (c) => {
      requireToken(ctx, "/v1", c.req.header("authorization"));
      return c.json({ path: ctx.journal });
    })
    .notFound(() => toResponse(unknownRoute(ctx)))
    .onError((error) => toResponse(errorReply(error)));

  return {
    app,
    gateway: proxy,
    facts: (request) => factsOf(ctx, operator, request),
    look: lookOf,
    stop: () => operator.stop(),
    tenants,
    variables: () => [...store.all("function"), ...store.all("service")].map(({ spec }) => spec.env ?? {}),
    phaseOfNewest: (address) => proxy.phaseOfNewest(address),
    callNewest: (address, headers) => proxy.callNewest(address, headers),
    async podOrigin(namespace, name) {
      const lease = await operator.deployments.lease({ namespace, name }, true);
      if (!lease) throw new Error(`"${name}" in namespace "${namespace}" has no pod that is ready.`);
      return `http://127.0.0.1:${lease.port}`;
    },
    fireCron: async (namespace, name) => fire(existing("trigger", namespace, name)),
    cleanUpJob: (namespace, name) => {
      const job = existing("job", namespace, name);
      if (job.phase !== "Succeeded" && job.phase !== "Failed") throw new Error(`Job "${name}" has not finished.`);
      if (!job.terminating) operator.remove(job);
    },
    leakedRoutes: () =>
      routes
        .all()
        .filter((route) => route.stale || !operator.wantsRoute(route))
        .map(({ namespace, name }) => ({ namespace, name })),
    removeRoute: (namespace, name) => {
      routes.remove({ namespace, name });
      if (operator.wantsRoute({ namespace, name })) routes.publish({ namespace, name });
    },
  };
}

function lookOf({ method, path, facts }: SeenRequest): Look | undefined {
  const subject = `${facts.namespace}/${facts.name}`;
  if (path.startsWith("/fn/")) return { subject, at: ["podStartMs", "routeLagMs", "reconcileMs", "buildMs"] };
  if (facts.exists) return { subject, at: ["finalizerMs"] };
  const read = method === "GET" && /^\/v1\/namespaces\/([^/]+)\/[^/]+\/([^/]+)$/.exec(path);
  if (!read) return undefined;
  return { subject: `${read[1]}/${read[2]}`, at: ["reconcileMs", "buildMs", "jobMs", "finalizerMs", "cacheLagMs"] };
}

/** For a call: `serving`. For a create: `exists` and `everExisted`. For both, the address. */
function factsOf(ctx: CloudContext, operator: Operator, { path, body }: Omit<SeenRequest, "facts">): Facts {
  const call = /^\/fn\/([^/]+)\/([^/]+)/.exec(path);
  if (call) {
    const address = { namespace: call[1]!, name: call[2]! };
    return { ...address, serving: !!operator.routes.get(address) && !!operator.deployments.newest(address) };
  }
  const [, namespace = "", kinds = ""] = /^\/v1\/namespaces\/([^/]+)\/([^/]+)$/.exec(path) ?? [];
  const kind = body ? kindAt(ctx, kinds) : undefined;
  const sent = kind && (parseJson(body) as Facts | null | undefined);
  if (!sent) return {};
  const address = { namespace, name: String(sent.name) };
  const { store } = operator;
  return { ...address, exists: !!store.get(kind, address), everExisted: store.everHeld(kind, address) };
}
