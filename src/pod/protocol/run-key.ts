// A platform may publish every function, with or without a trigger (A6). So a runner works only for an event that
// carries the key in its variables, which takes the platform's token to read.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";

export const RUN_KEY_VARIABLE = "PULUMI_SLESS_RUN_KEY";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** The variable for a new runner. */
export function newRunKey(): Record<string, string> {
  return { [RUN_KEY_VARIABLE]: `sless-run-key-${randomBytes(24).toString("hex")}` };
}

/** Runs in the pod. It looks anywhere in the event, whose shape is only assumed (A15). */
export function requireRunKey(event: unknown): void {
  const key = process.env[RUN_KEY_VARIABLE];
  const given = /sless-run-key-[0-9a-f]+/.exec(JSON.stringify(event ?? null))?.[0] ?? "";
  if (key && timingSafeEqual(digest(given), digest(key))) return;
  throw new Error(
    "Nothing was run: the event lacks this function's key. If pulumi-sless started this job, its event or the " +
      "function's variables did not reach the pod: run `pulumi refresh`, and `pulumi-sless doctor --write`.",
  );
}
