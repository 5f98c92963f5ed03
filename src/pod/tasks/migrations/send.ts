import { once } from "node:events";
import { promisify } from "node:util";
import { type Client, type Connection, Query } from "pg";
import type { Batch } from "../../protocol/migrations/format";
import type { Script } from "./script";

/**
 * Runs a batch straight from its file. Given the text, `pg` would hold four copies of it, and one INSERT of a data
 * dump can be a sixth of the job's memory. So this writes the protocol's Query message itself, and `pg` reads the reply.
 */
export async function send(client: Client, script: Script, { start, end }: Batch): Promise<void> {
  // "Q", the length of all that follows it, the text and a zero.
  const header = Buffer.from("Q0000");
  header.writeInt32BE(4 + end - start + 1, 1);

  const writeTo = async ({ stream }: Connection): Promise<void> => {
    const write = promisify<Buffer, void>((chunk, done) => stream.write(chunk, (error) => done(error, undefined)));
    await write(header);
    for (const chunk of script.chunks(start, end)) await write(chunk);
    await write(Buffer.of(0));
  };
  // With a listener for them, `pg` keeps no rows.
  const query = new Query("").on("row", () => {});
  // After half a message the connection is of no use. Ending it makes the query fail.
  query.submit = (connection) => void writeTo(connection).catch((error: Error) => connection.stream.destroy(error));
  await once(client.query(query), "end");
}
