// The handler of the function that `Migrations` deploys. scripts/build.mjs bundles it with its libraries into one file.
import { writeSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { describeOutcome } from "../../protocol/migrations/outcome";
import { decodePlaceholders } from "../../protocol/migrations/placeholders";
import { requireRunKey } from "../../protocol/run-key";
import { decodeEnvironment } from "../../protocol/variables";
import { migrate } from "./migrate";

decodeEnvironment();

export async function handle(event: unknown): Promise<string> {
  // Left to grow, the heap's space for new objects takes up to 48 MB for the garbage of a long run.
  setFlagsFromString("--semi-space-growth-factor=1");
  try {
    requireRunKey(event);
    const outcome = await migrate({
      folder: __dirname,
      url: process.env.MIGRATIONS_URL!,
      ca: process.env.MIGRATIONS_CA,
      baseline: process.env.MIGRATIONS_BASELINE || undefined,
      outOfOrder: process.env.MIGRATIONS_OUT_OF_ORDER === "true",
      placeholders: decodePlaceholders(process.env.MIGRATIONS_PLACEHOLDERS),
      connectWithinMs: 60_000,
      lockWaitMs: 5000,
      log: console.log,
    });
    // A job's message is what its pod printed, which may not include what the handler returned.
    console.log(describeOutcome(outcome));
    return "Migrated";
  } catch (error) {
    writeSync(process.stderr.fd, `${(error as Error).message}\n`);
    // What the platform's runtime makes of a thrown error is not known; a pod that exits with 1 has surely failed.
    process.exit(1);
  }
}
