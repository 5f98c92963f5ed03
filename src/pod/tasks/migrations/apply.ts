// Applies one file, step by step.
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, DatabaseError } from "pg";
import type { Batch, Migration, MigrationStep } from "../../protocol/migrations/format";
import { WritableByReader } from "../logins/read-only";
import { reviewLogins } from "../logins/review";
import { describeFailure } from "./failure";
import { dropInvalidIndexes } from "./indexes";
import { type LedgerRow, type Ledger, LEDGER } from "./ledger";
import type { Script } from "./script";
import { send } from "./send";
import { watch, type Watch } from "./watchdog";

const LOCK_NOT_AVAILABLE = "55P03";
const DEADLOCK = "40P01";
const CANCELLED = "57014";
const MAX_PAUSE_MS = 30_000;

export interface Session {
  /** It holds the ledger's lock. */
  client: Client;
  pid: number;
  ledger: Ledger;
  watcher: Client;
  deadline: number;
  timeoutSec: number;
  lockWaitMs: number;
  log(line: string): void;
  mask(text: string): string;
}

export class FileRun {
  /** How much of the file is committed, by this run or an earlier one. */
  private doneBytes = 0;
  /** What is running, for an error's line. */
  private batch?: Batch;

  constructor(
    private readonly session: Session,
    private readonly migration: Migration,
    private readonly script: Script,
    /** No migration follows it that could still revoke what it opens to a login. */
    private readonly isLast: boolean,
  ) {}

  async apply(): Promise<void> {
    const { name, checksum } = this.migration;
    const steps = this.remainingSteps();
    for (const step of steps) {
      const end = step.batches.at(-1)?.end ?? 0;
      let entry: LedgerRow | undefined;
      if (step === steps.at(-1)) entry = { name, checksum };
      else if (step.kind !== "settings") entry = { name, checksum: this.script.checksumOf(end), doneBytes: end };
      await this.runWithRetries(step, entry);
      if (entry) this.doneBytes = end;
    }
  }

  /**
   * A file of several steps may have failed after some were committed. Running those again would fail, or insert rows
   * twice, so the ledger says how far it got. The rest of the file may have been corrected since, but not that part.
   */
  private remainingSteps(): MigrationStep[] {
    const { name, kind, steps, settings } = this.migration;
    const part = this.session.ledger.entries.find((entry) => entry.name === name && entry.doneBytes);
    if (!part) return steps;
    const done = part.doneBytes!;
    if (this.script.checksumOf(done) !== part.checksum) {
      if (kind === "repeatable") return steps;
      throw new Error(
        `${name} was applied in part, and that part has been edited since. Restore it, and change only the statement ` +
          `that failed and those after it. Or undo that part by hand and delete the file's row from ${LEDGER}.`,
      );
    }
    this.doneBytes = done;
    const rest = (batches: Batch[]): Batch[] =>
      batches.filter(({ end }) => end > done).map((batch) => ({ ...batch, start: Math.max(batch.start, done) }));
    return [
      { kind: "settings", batches: settings.filter(({ end }) => end <= done) },
      ...steps.map((step) => ({ ...step, batches: rest(step.batches) })).filter(({ batches }) => batches.length > 0),
    ];
  }

  private async runWithRetries(step: MigrationStep, entry?: LedgerRow): Promise<void> {
    const { client, pid, watcher, deadline, timeoutSec, lockWaitMs, log, mask } = this.session;
    // Before lock_timeout, which a statement could catch.
    const maxWaitMs = step.kind === "concurrent" ? Infinity : lockWaitMs * 0.9;
    let lock: string | undefined;

    for (let pause = lockWaitMs / 2; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
      const seen: Watch = { stopped: Date.now() >= deadline ? "deadline" : undefined };
      this.batch = undefined;
      try {
        if (seen.stopped) throw new Error("No time is left.");
        return await watch(watcher, { client, pid, deadline, maxWaitMs }, seen, () => this.run(step, entry));
      } catch (error) {
        const code = error instanceof DatabaseError ? error.code : undefined;
        const blocked =
          code === LOCK_NOT_AVAILABLE || code === DEADLOCK || (code === CANCELLED && seen.stopped === "lock");
        if (blocked || seen.waiting) lock = seen.lock ?? lock ?? "a lock, held by a session that was not seen";
        // If the connection is gone, the server has rolled back already.
        await client.query("ROLLBACK").catch(() => {});
        if (error instanceof WritableByReader)
          throw new Error(`${this.migration.name} was rolled back. ${error.message}`, { cause: error });

        const left = deadline - Date.now();
        // A procedure may have committed some of its work, and only its author knows whether it can start again.
        if (blocked && step.kind !== "procedure" && left > lockWaitMs / 5) {
          log(`${this.migration.name} will try again for ${lock}`);
          await sleep(Math.min(pause, left / 2));
          continue;
        }
        // A unique index that is invalid can still reject the app's writes. The next run drops it if this cannot.
        if (step.builds && code) await this.dropLeftovers(step).catch(() => {});
        const { migration, script, batch, doneBytes } = this;
        const cause = seen.stopped === "deadline" ? "deadline" : blocked ? "lock" : (error as Error);
        const failure = {
          name: migration.name,
          script,
          step,
          batch,
          doneBytes,
          cause,
          lock,
          timeoutSec,
          mask,
        } as const;
        throw new Error(describeFailure(failure), { cause: error });
      }
    }
  }

  private async run(step: MigrationStep, entry?: LedgerRow): Promise<void> {
    const { client, ledger } = this.session;
    const inTransaction = step.kind === "transaction" || step.kind === "settings";
    if (step.kind === "concurrent") await this.runConcurrent(step);
    else if (!inTransaction) await this.send(step.batches);

    await client.query(`BEGIN ISOLATION LEVEL ${step.isolation ?? "READ COMMITTED"}`);
    // Before the file's statements too, which may grant rights on all tables or take ours away.
    if (entry && step === this.migration.steps[0]) await ledger.ensure();
    if (inTransaction) await this.send(step.batches);
    if (entry) await ledger.record(entry);
    if (this.isLast && inTransaction && entry && !entry.doneBytes) await reviewLogins(client);
    await client.query("COMMIT");
  }

  /** It waits for every older transaction, and holds nobody up meanwhile, so only the deadline limits it. */
  private async runConcurrent({ batches, builds }: MigrationStep): Promise<void> {
    const { client } = this.session;
    const { rows } = await client.query<{ lock_timeout: string }>("SHOW lock_timeout");
    await client.query("SET lock_timeout = 0");
    if (builds) await dropInvalidIndexes(client, builds);
    await this.send(batches);
    await client.query("SELECT set_config('lock_timeout', $1, false)", [rows[0]!.lock_timeout]);
  }

  private async dropLeftovers({ builds }: MigrationStep): Promise<void> {
    const { client, lockWaitMs } = this.session;
    await client.query("SELECT set_config('statement_timeout', $1, false)", [lockWaitMs]);
    await dropInvalidIndexes(client, builds!);
  }

  private async send(batches: Batch[]): Promise<void> {
    for (const batch of batches) {
      this.batch = batch;
      await send(this.session.client, this.script, batch);
    }
    this.batch = undefined;
  }
}
