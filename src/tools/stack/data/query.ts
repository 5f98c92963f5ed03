// Runs the query of `pulumi-sless sql`, and passes on all that the server sends, as it comes.
import type { Readable } from "node:stream";
import type { Client, Connection, DatabaseError, Submittable } from "pg";
import { Problem } from "../../../base/problem";

/** Each value as PostgreSQL writes it. */
export type Row = (string | null)[];

/** A method that returns a promise holds the server back until that has settled. */
export interface Listener {
  /** A statement begins to return rows. */
  columns(names: string[]): Promise<unknown> | void;
  row(values: Row): Promise<unknown> | void;
  /** A row of COPY … TO STDOUT. */
  copied(bytes: Buffer): Promise<unknown> | void;
  notice(text: string): void;
}

export interface Request {
  sql: string;
  write: boolean;
  /** For COPY … FROM STDIN. */
  input?: Readable;
}

const NEEDS_WRITE = /^(25006|25001|2D000)$/;

/**
 * Returns what each statement did, such as "UPDATE 3".
 *
 * A read is one statement, which the extended protocol holds it to, in a read-only transaction that is never committed.
 * That transaction has taken its snapshot already, after which PostgreSQL does not let it become writable.
 */
export async function runQuery(client: Client, request: Request, listener: Listener): Promise<string[]> {
  client.on("notice", ({ severity, message, detail, hint }) =>
    listener.notice([`${severity}: ${message}`, detail, hint].filter(Boolean).join("\n")),
  );
  // With this the server stops a statement once its client has gone. A server on Windows cannot.
  await client.query("SET client_connection_check_interval = '1s'").catch(() => {});
  if (!request.write) await client.query("BEGIN READ ONLY; SELECT");
  const commands = await new Promise<string[]>((resolve, reject) => {
    client.query(new StreamedQuery(client.connection as Wire, request, listener, resolve, reject));
  }).catch((error: DatabaseError) => {
    throw explainFailure(error, request.write);
  });
  if (!request.write || client.getTransactionStatus() === "I") return commands;
  throw new Problem("the query leaves a transaction open, which was rolled back.", { next: "End it with COMMIT." });
}

function explainFailure({ severity, code = "", message, detail, hint }: DatabaseError, write: boolean): Problem {
  if (!severity) {
    const next = write
      ? "Whether it was committed is not known: look before you run it again."
      : "Its result is not whole.";
    return new Problem("the connection broke during the query.", { said: message, next });
  }
  const needsWrite = !write && (NEEDS_WRITE.test(code) || message.includes("multiple commands"));
  return new Problem("the SQL failed.", {
    said: [`PostgreSQL said: ${message}`, detail, hint].filter(Boolean).join("\n"),
    next: needsWrite ? "Without --write, a query is one statement, and only reads." : undefined,
  });
}

/** What `pg`'s connection has beyond its types. */
type Wire = Connection & {
  sendCopyFromChunk(bytes: Buffer): void;
  endCopyFrom(): void;
  sendCopyFail(reason: string): void;
};

/** `pg`'s own query keeps every row, and drops what COPY sends. Its client calls these methods. */
class StreamedQuery implements Submittable {
  private readonly commands: string[] = [];
  private hasEnded = false;

  constructor(
    private readonly wire: Wire,
    private readonly request: Request,
    private readonly listener: Listener,
    private readonly resolve: (commands: string[]) => void,
    private readonly reject: (error: Error) => void,
  ) {}

  submit(): void {
    const { wire, request } = this;
    if (request.write) return wire.query(request.sql);
    wire.stream.cork();
    wire.parse({ name: "", text: request.sql, types: [] }, true);
    wire.bind({}, true);
    wire.describe({ type: "P" }, true);
    wire.execute({}, true);
    wire.sync();
    wire.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: { name: string }[] }): void {
    this.waitFor(this.listener.columns(fields.map(({ name }) => name)));
  }

  handleDataRow({ fields }: { fields: Row }): void {
    this.waitFor(this.listener.row(fields));
  }

  handleCopyData({ chunk }: { chunk: Buffer }): void {
    // The parser uses its buffer again.
    this.waitFor(this.listener.copied(Buffer.from(chunk)));
  }

  handleCopyInResponse(): void {
    this.copyIn().catch((error: Error) => this.wire.sendCopyFail(error.message));
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.commands.push(text.replace(/^INSERT 0 /, "INSERT "));
  }

  handleEmptyQuery(): void {}

  handleError(error: Error): void {
    this.hasEnded = true;
    this.reject(error);
  }

  handleReadyForQuery(): void {
    this.resolve(this.commands);
  }

  private async copyIn(): Promise<void> {
    const { wire, request } = this;
    if (!request.input || request.input.readableEnded)
      throw new Error("give the query as an argument, and its rows on standard input");
    for await (const bytes of request.input) {
      if (this.hasEnded) return;
      wire.sendCopyFromChunk(bytes as Buffer);
      await new Promise((written) => wire.stream.write("", written));
    }
    wire.endCopyFrom();
  }

  private waitFor(room: Promise<unknown> | void): void {
    const { stream } = this.wire;
    if (!room || stream.isPaused()) return;
    stream.pause();
    void room.finally(() => stream.resume());
  }
}
