import type { CloudContext } from "../core/context";
import type { Facts, Look, SeenRequest } from "../faults/types";
import { PostgresServers } from "../postgres";
import type { Holdings } from "../s3";
import type { ApiServer } from "../core/server";
import { createApi } from "./api";
import { DEFAULT_REALM } from "./catalogue/postgres";
import { NubesControl } from "./control";
import { Runner } from "./runner";
import { restoreInstances } from "./saved";
import { Services } from "./services";
import { holdingsOf } from "./services/s3";
import { Store } from "./state/store";

export type Nubes = ApiServer &
  NubesControl & {
    /** The realm that `NUBES_REALM` names. */
    realm: string;
    s3Holdings(): Holdings;
    /** Brings back what the cloud's home holds, if it has one. */
    restore(): Promise<void>;
  };

export function createNubes(ctx: CloudContext, s3Url: string): Nubes {
  const servers = new PostgresServers(undefined, ctx.dev.home?.identity.adminPassword);
  const store = new Store(ctx);
  const services = new Services(store, servers, s3Url);
  const runner = new Runner(store, services);
  const api = createApi(store, services, runner);

  const fetch = (request: Request): Response | Promise<Response> => {
    const url = new URL(request.url);
    const path = routeOf(url);
    if (path === undefined) return new Response("404 Not Found", { status: 404 });
    url.pathname = path;
    return api.fetch(new Request(url, request));
  };

  /** Those of the operation that a request names, and for a posted value its `code`. */
  const facts = ({ path, body }: Omit<SeenRequest, "facts">): Facts => {
    const uid = /[0-9a-f-]{36}/i.exec(path)?.[0] ?? /"instanceOperationUid":\s*"([^"]+)"/.exec(body)?.[1];
    const operation = store.operations.get(uid?.toLowerCase() ?? "");
    if (!operation) return {};
    const paramId = Number(/"svcOperationCfsParamId":\s*(\d+)/.exec(body)?.[1]);
    return { ...runner.facts(operation), code: operation.spec.params.find(({ id }) => id === paramId)?.code };
  };

  const look = ({ path }: SeenRequest): Look | undefined => {
    const uid = /[0-9a-f-]{36}/i.exec(path)?.[0].toLowerCase() ?? "";
    const subject = store.operations.get(uid)?.instance.uid ?? uid;
    if (path.endsWith("/run")) return { subject, at: ["operationMs", "lockTailMs"] };
    return { subject, at: [path.includes("/vault/") ? "vaultLagMs" : "operationMs"] };
  };

  return Object.assign(new NubesControl(store, services), {
    realm: DEFAULT_REALM,
    s3Holdings: () => holdingsOf(store),
    restore: () => restoreInstances(store, servers),
    app: { fetch },
    route: (url: URL) => routeOf(url) ?? url.pathname,
    facts,
    look,
    stop: () => servers.stop(),
  });
}

/** The path within the API, from the gateway's URL or either of the legacy ones. */
function routeOf({ pathname, searchParams }: URL): string | undefined {
  if (pathname === "/api/v1/index.cfm") return searchParams.get("endpoint") ?? undefined;
  return /^\/api\/v1\/(?:svc|index\.cfm)(\/.*)$/.exec(pathname)?.[1];
}
