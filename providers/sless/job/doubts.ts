import { describeDoubts } from "../../../src/pod/protocol/migrations/doubts";
import { readMigrations, readSeed } from "../../../src/artifact/migrations/plan";
import type { SlessApi } from "../../../src/clients/sless/api";
import type { Draft } from "../../core/definition";
import { isKnown } from "../../core/unknown";
import { keyOf } from "../shared/cloud";
import type { JobInputs } from "./fields";

/** Refuses the files in doubt of a new `Migrations`. Once it is deployed its ledger may have them, so its runner decides. */
export function refuseDoubts({ inputs, previous, run, refuse }: Draft<JobInputs, SlessApi>): void {
  const { migrations } = inputs;
  if (!migrations || !isKnown(migrations) || previous || run.inState(keyOf("job", inputs))) return;
  const { dir, seedFile, placeholders } = migrations;
  const files = readMigrations(dir).files.concat(seedFile ? readSeed(seedFile) : []);
  const doubts = describeDoubts(
    files.map(({ migration }) => migration),
    placeholders,
  );
  if (doubts) refuse("", `some files in "${dir}" are in doubt.\n  ${doubts}`);
}
