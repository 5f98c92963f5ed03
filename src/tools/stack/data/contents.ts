// What an archive holds, read from its start, and what a copy must do about that.
import type { Variables } from "../pulumi";
import { text } from "node:stream/consumers";
import { outputOf, start } from "./programs";

export interface Contents {
  /** The bytes that were read to learn this. */
  head: Buffer;
  /** For `pg_restore --use-list`. */
  list: string;
  /** The roles that its policies name. Roles belong to a server, so no dump has them. */
  roles: string[];
  /** Grants name those roles too, and are left out. But what was taken from PUBLIC must not come back. */
  revokes: string[];
}

const ENTRY = /^--\n-- Name: .*; Type: ([A-Z ]+); Schema: .*\n--\n/m;
const NAME = /"(?:[^"]|"")+"|[^\s,;"]+/g;
const POLICY = new RegExp(
  `^CREATE POLICY (?:${NAME.source}) ON (?:${NAME.source})+(?: AS \\w+)?(?: FOR \\w+)? TO ((?:(?:${NAME.source})(?:, )?)+)`,
  "m",
);

/** `existing` are the schemas that the platform has put into every database. */
export async function readContents(
  chunks: AsyncIterator<Buffer>,
  existing: string[],
  env: Variables,
): Promise<Contents> {
  // It ends once it has read the table of contents, which comes first.
  const reader = start("pg_restore", ["--schema-only", "--file=-"], env);
  const schema = text(reader.stdout);
  const read: Buffer[] = [];
  while (reader.stdin.writable) {
    const next = await chunks.next();
    if (next.done) reader.stdin.end();
    else await new Promise((written) => reader.stdin.write(read[read.push(next.value) - 1], written));
  }
  await reader.ended;

  const head = Buffer.concat(read);
  const isThePlatforms = (line: string): boolean =>
    / COMMENT - EXTENSION /.test(line) ||
    existing.some((name) => [" SCHEMA - ", " COMMENT - SCHEMA "].some((kind) => line.includes(`${kind}${name} `)));
  const lines = (await outputOf("pg_restore", ["--list"], env, head)).split("\n");
  const [, ...parts] = (await schema).split(ENTRY);
  const entries = (type: string): string[] => parts.filter((_, at) => at % 2 === 1 && parts[at - 1] === type);
  const roles = entries("POLICY").flatMap((sql) => POLICY.exec(sql)?.[1]!.match(NAME) ?? []);
  return {
    head,
    list: lines.filter((line) => !isThePlatforms(line)).join("\n"),
    roles: [...new Set(roles)].map((name) => name.replace(/^"|"$/g, "").replaceAll('""', '"')),
    revokes: entries("ACL")
      .flatMap((sql) => sql.match(/^REVOKE ALL ON (FUNCTION|PROCEDURE) .* FROM PUBLIC;$/gm) ?? [])
      .filter((sql) => !existing.some((name) => sql.includes(` ${name}.`))),
  };
}
