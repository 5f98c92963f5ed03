// Tells a preview which migrations will run, from the list that the last `up` had. Only the job can read the ledger.
import { printableByPulumi } from "../../../src/base/printable";
import { listSome } from "../../../src/pod/protocol/messages";
import type { SlessApi } from "../../../src/clients/sless/api";
import type { Draft } from "../../core/definition";
import { isKnown } from "../../core/unknown";
import type { JobInputs } from "./fields";

export function sayPendingMigrations({ inputs, previous, hints, say }: Draft<JobInputs, SlessApi>): void {
  const { migrationFiles: files } = inputs;
  if (!hints.preview || !files || !isKnown(files)) return;
  const sayList = (title: string, entries: string[]): void => {
    const names = entries.map((entry) => entry.replace(/ \S*$/, ""));
    if (names.length > 0) say(printableByPulumi(`${title}: ${listSome(names)}`));
  };
  if (!previous) return sayList("migrations that will run, unless the database has them", files);

  if (hints.entry?.__sless.unfinished) say("its last run did not finish. The migrations that it left will run.");
  // An earlier release saved no list, and a failed step may have dropped it.
  if (!previous.migrationFiles?.length) return;
  const known = new Set(previous.migrationFiles);
  sayList(
    "migrations that will run",
    files.filter((entry) => !known.has(entry)),
  );
}
