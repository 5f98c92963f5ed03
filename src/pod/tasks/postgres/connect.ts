import { setTimeout as sleep } from "node:timers/promises";
import { Client, type ClientConfig } from "pg";

/** Failures in which no PostgreSQL server answered. The last is `pg`'s own. */
const UNREACHABLE = /^(ENOTFOUND|EAI_\w+|ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT|timeout expired)$/;

/** Node's codes for a certificate that does not verify. Waiting cures none of them. */
const UNTRUSTED = /CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$|^INVALID_(CA|PURPOSE)$/;

/** With a certificate authority, the server must have a certificate from it, for the host that we connect to. */
export function tlsFor(ca: string | undefined): ClientConfig["ssl"] {
  return ca === undefined ? { rejectUnauthorized: false } : { ca, rejectUnauthorized: true };
}

/** The same for a URL, whose own `sslmode` would make `pg` drop the authority. */
export function configFor(url: string, ca: string | undefined): ClientConfig {
  return ca === undefined ? { connectionString: url } : { connectionString: url.split("?")[0], ssl: tlsFor(ca) };
}

/** Tries until `deadline`: a new database, or one that is restarting, refuses connections for a while. */
export async function connect(config: ClientConfig, deadline: number): Promise<Client> {
  for (;;) {
    const client = new Client({
      connectionTimeoutMillis: Math.min(10_000, Math.max(2000, deadline - Date.now())),
      ...config,
    });
    // The query that was running rejects with the same error.
    client.on("error", () => {});
    try {
      await client.connect();
      return client;
    } catch (error) {
      const isFinal = Date.now() >= deadline || UNTRUSTED.test((error as NodeJS.ErrnoException).code ?? "");
      if (isFinal) throw new Error(describe(client, error as Error), { cause: error });
      await sleep(500);
    }
  }
}

function describe({ database, host, port }: Client, { code, message }: NodeJS.ErrnoException): string {
  // When each of a host's addresses fails, Node's error has a code and no message.
  const failure = `Cannot connect to database "${database}" at ${host}:${port}: ${message || code}`;
  if (UNTRUSTED.test(code ?? "")) {
    return `${failure}\n  The server's certificate must be valid, name this host, and come from the Database's \`ca\`.`;
  }
  if (!UNREACHABLE.test(code ?? message)) return failure;
  return (
    `${failure}\n  The likely cause is that a database's internal host resolves in one Kubernetes cluster only, and ` +
    `sless runs in another. If so, set network: "external" on the Database.`
  );
}
