import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import type { DatabaseError } from "pg";
import type { Target } from "../../protocol/sql";
import { withSession } from "./session";

/** The server says these only once it has accepted the password: too many connections, and no right to connect. */
const AFTER_PASSWORD = ["53300", "42501"];

/** RFC 5803. A server may log each statement that sets a password, so none holds the password itself. */
export function verifierOf(password: string): string {
  const [salt, iterations] = [randomBytes(16), 4096];
  const salted = pbkdf2Sync(password, salt, iterations, 32, "sha256");
  const keyFor = (use: string): Buffer => createHmac("sha256", salted).update(use).digest();
  const stored = createHash("sha256").update(keyFor("Client Key")).digest("base64");
  return `SCRAM-SHA-256$${iterations}:${salt.toString("base64")}$${stored}:${keyFor("Server Key").toString("base64")}`;
}

/** Rejects unless the server accepts the target's password. */
export async function tryPassword(target: Target, withinMs: number): Promise<void> {
  await withSession(target, async () => {}, withinMs).catch((error: Error) => {
    if (!AFTER_PASSWORD.includes((error.cause as DatabaseError | undefined)?.code ?? "")) throw error;
  });
}
