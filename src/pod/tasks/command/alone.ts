// Keeps other deployments out of a database while the app's own tool migrates it.
import { randomBytes } from "node:crypto";
import type { RunOptions } from "../../command/run";
import { connect, tlsFor } from "../postgres/connect";
import { LOCK, takeLock } from "../postgres/lock";

const CONNECT_MS = 60_000;
/** A statement goes on after its client has been killed, and would then run beside the next deployment's. */
const END_SESSIONS = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = $1";

/** The wait for the lock counts towards `limitSec`. `pg` finds the database by the PG* variables. */
export async function runAlone(limitSec: number, run: (options: Partial<RunOptions>) => Promise<void>): Promise<void> {
  const deadline = Date.now() + limitSec * 1000;
  const config = { ssl: tlsFor(process.env.DB_CA), application_name: "sless-migrations", keepAlive: true };
  const client = await connect(config, Math.min(deadline, Date.now() + CONNECT_MS));
  const PGAPPNAME = `sless-migrations-${randomBytes(4).toString("hex")}`;
  const lost = new AbortController();
  client.on("error", () =>
    lost.abort(new Error("The command was ended, since the connection that held its lock broke.")),
  );
  try {
    if ((await takeLock(client, deadline)) === undefined) {
      throw new Error(
        `timeoutSec (${limitSec}) ran out while another deployment held advisory lock ${LOCK} to migrate this ` +
          "database. Run again once it has ended.",
      );
    }
    await client.query("SET idle_session_timeout = 0");
    const timeoutSec = Math.max(1, Math.ceil((deadline - Date.now()) / 1000));
    await run({ timeoutSec, env: { PGAPPNAME }, signal: lost.signal });
  } finally {
    const last = lost.signal.aborted ? await connect(config, 0).catch(() => client) : client;
    await last.query(END_SESSIONS, [PGAPPNAME]).catch(() => {});
    await last.end();
  }
}
