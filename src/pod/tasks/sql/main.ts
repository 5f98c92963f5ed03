// The handler of the function that runs SQL for logins. scripts/build.mjs bundles it.
import type { DatabaseError } from "pg";
import { type Answer, decode, describeAnswer, type Request, type SqlEvent } from "../../protocol/sql";
import { requireRunKey } from "../../protocol/run-key";
import { login } from "./login";
import { revoke } from "./revoke";

export async function handle(event: SqlEvent): Promise<string> {
  requireRunKey(event);
  const { id, request } = event;
  if (typeof request !== "string") throw new Error("The job's event did not reach the handler.");
  // A job's message is what its pod printed, which may not include what the handler returned.
  console.log(describeAnswer(id, await answer(decode(request))));
  return "Answered";
}

export async function answer(request: Request): Promise<Answer> {
  try {
    if (request.op === "login") return { result: await login(request.target, request) };
    return { result: await revoke(request.target, request) };
  } catch (error) {
    const { message, severity, detail, hint } = error as DatabaseError;
    return { error: [severity ? `PostgreSQL said: ${message}` : message, detail, hint].filter(Boolean).join("\n") };
  }
}
