// The way from this machine to a database: a port on loopback, and behind it a temporary function on the platform.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { Client, type ClientConfig } from "pg";
import { buildArtifact } from "../../../artifact";
import { Problem } from "../../../base/problem";
import { keepSecret } from "../../../base/redact";
import { DEFAULTS } from "../../../clients/sless/assumptions";
import { build, buildFailure } from "../../../clients/sless/build";
import { createObject, readBack } from "../../../clients/sless/objects";
import { awaitRollout } from "../../../clients/sless/rollout";
import { Tunnel } from "../../../clients/sless/tunnel";
import type { Target } from "../../../pod/protocol/sql";
import { HOST_VARIABLE, PORT_VARIABLE } from "../../../pod/protocol/tunnel";
import { revisionOf } from "../../../pod/protocol/wrapper";
import type { Deployed } from "../deployed";
import type { Site } from "../deployed/model";
import { borrowName, type Loan, thenCleanUp } from "../deployed/temporary";
import type { Variables } from "../pulumi";
import { type Doorway, openDoorway } from "./doorway";

/** After this, another command may delete its function. */
export const WAY_LIFE_MS = 24 * 3600_000;

/** Why the function could not connect, where the cause is likely to be the cluster. */
const UNREACHABLE = /ENOTFOUND|EAI_\w+|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT/;
/** The variables by which libpq would go elsewhere, or refuse a port without TLS. */
const OVERRULING = /^PG(HOSTADDR|SERVICE|SSL\w*|REQUIRE(SSL|PEER)|CHANNELBINDING|GSSENCMODE|TARGETSESSIONATTRS)$/;

export type Address = Pick<Target, "host" | "port" | "ca">;
export type Login = Pick<Target, "database" | "user" | "password">;

export interface WayOptions {
  /** Where the function goes. Without it, the way leads straight to the server, as only a local cloud allows. */
  through?: { stack: Deployed; site: Site | undefined };
  /** The port to listen on. */
  port?: number;
  onBroken?(error: Error): void;
}

export class Way {
  private doorway!: Doorway;
  private tunnel?: Tunnel;
  private loan?: Loan;

  private constructor(private readonly address: Address) {}

  static async open(address: Address, { through, port, onBroken = () => {} }: WayOptions): Promise<Way> {
    const way = new Way(address);
    const dial = async (): ReturnType<Tunnel["connect"]> => {
      if (!through) return straightTo(address.port);
      if (!way.tunnel) throw new Problem("the way to the database is not open yet.");
      return way.tunnel.connect();
    };
    // First, so that a port that is taken costs no build.
    way.doorway = await openDoorway({ ...address, dial, onBroken }, port);
    try {
      if (through) await way.dig(through.stack, through.site);
      return way;
    } catch (error) {
      const leftover = await way.close();
      throw leftover ? new AggregateError([error, leftover]) : error;
    }
  }

  /** Aborted, with the reason, once it carries nothing any more. */
  get ended(): AbortSignal {
    return this.tunnel?.ended ?? new AbortController().signal;
  }

  get port(): number {
    return this.doorway.port;
  }

  url({ database, user, password }: Login): string {
    const [name, secret, path] = [user, password, database].map(escapeForUrl);
    return `postgresql://${name}:${secret}@127.0.0.1:${this.port}/${path}?sslmode=disable`;
  }

  /** `env`, for a program that is to connect by this way and no other. */
  variables(login: Login, env: Variables): Variables {
    return {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !OVERRULING.test(name))),
      DATABASE_URL: this.url(login),
      PGHOST: "127.0.0.1",
      PGPORT: String(this.port),
      PGDATABASE: login.database,
      PGUSER: login.user,
      PGPASSWORD: login.password,
      PGSSLMODE: "disable",
    };
  }

  /** Runs `work` on a connection of its own, whose end rolls back what was not committed. */
  async withClient<T>({ database, user, password }: Login, work: (client: Client) => Promise<T>): Promise<T> {
    // Everything is spelled out, since `pg` fills the gaps from the user's PG* variables.
    const place = { host: "127.0.0.1", port: this.port, ssl: false, options: "-c lock_timeout=5s" };
    const config: ClientConfig = { ...place, database, user, password, application_name: "pulumi-sless" };
    // The query that was running rejects with the same error.
    const client = new Client(config).on("error", () => {});
    await client.connect().catch(({ message }: Error) => {
      const { host, port } = this.address;
      throw new Problem(`cannot connect to the database "${database}" at ${host}:${port}.`, {
        said: message,
        next: UNREACHABLE.test(message)
          ? 'An internal host resolves in one Kubernetes cluster only. If sless runs in another, set network: "external" on the Database.'
          : undefined,
      });
    });
    try {
      return await work(client);
    } finally {
      await client.end();
    }
  }

  /** Removes what it has made, and returns what may be left. */
  async close(): Promise<Problem | undefined> {
    this.doorway.close();
    await this.tunnel?.close();
    return this.loan?.giveBack();
  }

  private async dig(stack: Deployed, site: Site | undefined): Promise<void> {
    const { api, name } = (this.loan = await borrowName(stack, site, ["trigger", "function"], WAY_LIFE_MS));
    const token = randomBytes(32).toString("base64url");
    keepSecret(token);
    const { runtime, entrypoint, uploadId, zip } = await buildArtifact({ kind: "tunnel", token });
    const env = { [HOST_VARIABLE]: this.address.host, [PORT_VARIABLE]: String(this.address.port) };
    const spec = { name, runtime, entrypoint, ...DEFAULTS, env };
    await createObject(api, "function", spec);
    const built = await build(api, "function", await readBack(api, "function", spec), zip());
    if (built.phase !== "Ready") throw buildFailure(built).advise("Nothing has reached the database. Try again.");
    await createObject(api, "trigger", { name, type: "http", function: name });
    const release = { kind: "function" as const, name, revision: revisionOf(uploadId!), token };
    await awaitRollout(api, { ...release, probe: {}, isLocal: stack.settings.local !== undefined, say: () => {} });
    this.tunnel = new Tunnel(api.urlOf(name), token);
  }
}

async function straightTo(port: number): Promise<Socket> {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true }).on("error", () => {});
  await once(socket, "connect");
  return socket;
}

/** For a URL that can go between a shell's single quotes. */
export function escapeForUrl(text: string): string {
  return encodeURIComponent(text).replaceAll("'", "%27");
}

/** Runs `work`, and closes the way whatever comes of that. */
export async function withWay<T>(
  address: Address,
  options: WayOptions,
  work: (way: Way) => Promise<T>,
): Promise<{ result: T; leftover?: Problem }> {
  const way = await Way.open(address, options);
  return thenCleanUp(work(way), () => way.close());
}

/** Ways that are kept open, one to each server. */
export class Ways {
  private readonly open = new Map<string, Promise<Way>>();

  async to(address: Address, through: WayOptions["through"]): Promise<Way> {
    const key = JSON.stringify([address.host, address.port, address.ca]);
    const kept = this.open.get(key);
    const reopen = async (): Promise<Way> => {
      const earlier = await kept?.catch(() => undefined);
      if (earlier && !earlier.ended.aborted) return earlier;
      await earlier?.close();
      return Way.open(address, { through });
    };
    return this.open.set(key, reopen()).get(key)!;
  }

  /** Throws if something may be left on the platform. */
  async close(): Promise<void> {
    const all = [...this.open.values()];
    this.open.clear();
    const leftovers = await Promise.all(all.map(async (one) => (await one.catch(() => undefined))?.close()));
    const leftover = leftovers.find(Boolean);
    if (leftover) throw leftover;
  }
}
