import { type Client, type DatabaseError, Query, type QueryConfig, type QueryResult as Reply } from "pg";
import { QUERY_LIMITS, type QueryResult, type Requests, type Target } from "../../protocol/sql";
import { withSession } from "./session";

type Row = QueryResult["rows"][number];

const NEEDS_WRITE = /^(25006|25001|2D000)$/;

/**
 * A read is one statement, which the extended protocol holds it to, in a read-only transaction that is never committed.
 * That transaction has taken its snapshot already, after which PostgreSQL does not let it become writable.
 */
export function query(target: Target, { sql, write, values }: Requests["query"]): Promise<QueryResult> {
  return withSession(target, async (client) => {
    await client.query(`SET statement_timeout = '${QUERY_LIMITS.seconds}s'`);
    // With this the server stops a statement once its job is deleted. A server on Windows cannot.
    await client.query("SET client_connection_check_interval = '1s'").catch(() => {});
    if (!write) {
      await client.query("BEGIN READ ONLY; SELECT");
      return collect(client, sql, "read", values).catch(adviseWrite);
    }
    const result = await collect(client, sql, "write", values);
    if (client.getTransactionStatus() === "I") return result;
    throw new Error("The query leaves a transaction open, which was rolled back. End it with COMMIT.");
  });
}

function adviseWrite(error: DatabaseError): never {
  if (NEEDS_WRITE.test(error.code ?? "") || error.message.includes("multiple commands")) {
    error.hint = "Without --write, a query is one statement, and only reads.";
  }
  throw error;
}

/** Keeps no more rows than fit. A read ends there; a write must run to its end. */
function collect(client: Client, text: string, mode: "read" | "write", values?: unknown[]): Promise<QueryResult> {
  const asText = { getTypeParser: () => (value: string) => value };
  const config = { text, values, rowMode: "array", types: asText, queryMode: mode === "read" ? "extended" : undefined };
  let kept = { of: undefined as Reply | undefined, rows: [] as Row[], bytes: 0, truncated: false };

  const resultOf = (replies: Reply[]): QueryResult => {
    const last = replies.findLast(({ fields }) => fields.length > 0);
    const { rows, truncated } = last && kept.of === last ? kept : { rows: [], truncated: false };
    const commands = replies.flatMap(({ command, rowCount }) => (command ? `${command} ${rowCount ?? ""}`.trim() : []));
    const { fields = [] } = last ?? {};
    return {
      columns: fields.map(({ name }) => name),
      types: fields.map(({ dataTypeID }) => dataTypeID),
      rows,
      truncated,
      commands,
    };
  };

  return new Promise((resolve, reject) => {
    client
      .query(new Query<Row>(config as QueryConfig))
      .on("row", (row, reply) => {
        if (reply !== kept.of) kept = { of: reply, rows: [], bytes: 0, truncated: false };
        kept.bytes += Buffer.byteLength(JSON.stringify(row));
        kept.truncated = kept.rows.length === QUERY_LIMITS.rows || kept.bytes > QUERY_LIMITS.bytes;
        if (!kept.truncated) kept.rows.push(row);
        else if (mode === "read") resolve(resultOf([reply!]));
      })
      .on("end", (replies) => resolve(resultOf([replies].flat())))
      .on("error", reject);
  });
}
