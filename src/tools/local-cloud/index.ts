import { type Activity, CloudContext, type ContextOptions } from "./core/context";
import type { FaultRow } from "./faults/types";
import { findFault } from "./known-faults";
import { createNubes, type Nubes } from "./nubes";
import { linkedKeys, ObjectStore } from "./s3";
import { type ApiServer, listen, type Listening, type RequestRecord } from "./core/server";
import { createSless, type Sless } from "./sless";
import { DEFAULT_SUBJECT, type TokenOptions } from "./base/tokens";

export { knownFaults } from "./known-faults";
export type { Activity, LogLine } from "./core/context";
export type { FaultRow } from "./faults/types";
export type { RequestRecord } from "./core/server";
export type { Timing } from "./dialects/timing";

/** How a local cloud behaves. */
export interface LocalCloudOptions extends ContextOptions {
  /** Tenant namespaces that exist besides `default` and the token's own. */
  namespaces?: string[];
}

/** The variables that point `pulumi`, or any HTTP client, at one local cloud. */
export type LocalCloudEnv = {
  /**
   * The cloud's id. While it is set, endpoints and tokens come from the environment alone. A resource that was deployed
   * elsewhere is refused, and those of a local cloud that has stopped count as deleted.
   */
  SLESS_LOCAL: string;
  /** The origin of the sless API, and of the functions' URLs. */
  SLESS_ENDPOINT: string;
  /** The token's tenant namespace. */
  SLESS_NAMESPACE: string;
  /** A token that only this cloud accepts. */
  SLESS_TOKEN: string;
  /** The URL of the Nubes API. */
  NUBES_ENDPOINT: string;
  /** The same token as `SLESS_TOKEN`. */
  NUBES_TOKEN: string;
  /** The realm that PostgreSQL instances are offered in. */
  NUBES_REALM: string;
};

/** A running local cloud. Stop it, or declare it with `await using`. */
export interface LocalCloud extends AsyncDisposable {
  /** The variables that point `pulumi`, or any HTTP client, at this cloud. */
  readonly env: LocalCloudEnv;
  /** Every request so far, in the order of the replies. */
  readonly requests: RequestRecord[];
  /**
   * Ends every process and removes all data. A second call does nothing. If your process is killed first, they still
   * end, but a `sless-local-*` folder stays in the temporary directory.
   */
  stop(): Promise<void>;
  /** @internal */
  readonly control: Control;
}

/** @internal */
interface Control {
  inject(...faults: (string | FaultRow)[]): void;
  clearFaults(): void;
  /** The id of each fault that has had an effect, once, in order. */
  readonly fired: string[];
  /** Another `sub` is another account, with its own tenant namespace and instances. */
  issueToken(options?: TokenOptions): string;
  addNamespace(name: string): void;
  readonly timeline: Activity[];
  readonly sless: Sless;
  readonly nubes: Nubes;
}

/**
 * Starts sless and Nubes on loopback. Functions and PostgreSQL really run, with no sandbox around them.
 *
 * @example
 * await using cloud = await startLocalCloud({ faults: ["ready-before-pod"] });
 * await using env = await createEnvironment({ dir: "./infra", cloud });
 */
export async function startLocalCloud(options: LocalCloudOptions = {}): Promise<LocalCloud> {
  const ctx = new CloudContext(options, findFault);
  const requests: RequestRecord[] = [];
  const parts: Pick<ApiServer, "stop">[] = [];
  const servers: Listening[] = [];

  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopped ??= ctx.stop(() => {
      for (const server of servers) server.close();
      return Promise.all(parts.map((part) => part.stop()));
    }));
  const serve = async (api: RequestRecord["api"], apiServer: ApiServer, port?: number): Promise<string> => {
    const server = await listen(ctx, api, apiServer, requests, port);
    servers.push(server);
    return server.origin;
  };

  try {
    const { home, port, inspect } = ctx.dev;
    const ports = home?.identity.ports;
    const sless = createSless(ctx);
    const objectStore: ObjectStore = new ObjectStore(home, () => {
      const { buckets, keys } = nubes.s3Holdings();
      return { buckets, keys: [...sless.variables().flatMap((env) => linkedKeys(env, s3Url)), ...keys] };
    });
    parts.push(sless, objectStore);
    // First, since a home's port is its lock too: the kernel frees it however the process ends.
    const s3Url = await objectStore.listen(ports?.s3);
    const nubes = createNubes(ctx, s3Url);
    parts.push(nubes);
    const slessOrigin = await serve("sless", sless, port ?? ports?.sless);
    const nubesOrigin = await serve("nubes", nubes, ports?.nubes);
    if (port) home?.keepPort(port);
    await nubes.restore();
    for (const name of options.namespaces ?? []) sless.tenants.namespaces.add(name);

    const issueToken = (token: TokenOptions = {}): string => {
      sless.tenants.accounts.add(token.sub ?? DEFAULT_SUBJECT);
      return ctx.tokens.issue(token);
    };
    const token = issueToken();
    return {
      env: {
        SLESS_LOCAL: ctx.id,
        SLESS_ENDPOINT: slessOrigin,
        SLESS_NAMESPACE: sless.tenants.namespaceOf(DEFAULT_SUBJECT),
        SLESS_TOKEN: token,
        NUBES_ENDPOINT: `${nubesOrigin}/api/v1/svc`,
        NUBES_TOKEN: token,
        NUBES_REALM: nubes.realm,
        ...(inspect && { SLESS_LOCAL_INSPECT: "1" }),
      },
      requests,
      stop,
      [Symbol.asyncDispose]: stop,
      control: {
        inject: (...faults) => void ctx.faults.inject(...faults),
        clearFaults: () => ctx.faults.clear(),
        fired: ctx.faults.fired,
        issueToken,
        addNamespace: (name) => void sless.tenants.namespaces.add(name),
        timeline: ctx.timeline,
        sless,
        nubes,
      },
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
