import type { Client } from "pg";

/** A query's values, row after row. */
export async function column(client: Client, sql: string, ...values: unknown[]): Promise<string[]> {
  return (await client.query<string[]>({ text: sql, values, rowMode: "array" })).rows.flat();
}
