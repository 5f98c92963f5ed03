import type { Client, DatabaseError } from "pg";

const NOT_ALLOWED = "42501";

/** Runs each statement that the database's owner is allowed to, in the open transaction, and passes over the others. */
export async function runIfAllowed(client: Client, statements: string[]): Promise<void> {
  for (const statement of statements) {
    await client.query(`SAVEPOINT attempt; ${statement}; RELEASE attempt`).catch((error: DatabaseError) => {
      if (error.code !== NOT_ALLOWED) throw error;
      return client.query("ROLLBACK TO attempt; RELEASE attempt");
    });
  }
}

/** Statements for an error's message, one a line. */
export function listStatements(statements: string[]): string {
  const shown = statements.slice(0, 10).map((statement) => `\n  ${statement};`);
  const rest = statements.length - shown.length;
  return shown.join("") + (rest > 0 ? `\n  -- and ${rest} more, which the next run lists` : "");
}
