import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { refuseIfShared } from "../../../src/clients/sless/links";
import type { Step } from "../../core/definition";
import { mayBeOurs } from "../../core/naming";
import { markerOn } from "../shared/cloud";
import type { JobInputs } from "./fields";

/** A seed is for a database that nobody else cares about. A stack's config alone does not prove that. */
export async function guardSeed({ api, run, marker }: Step<SlessApi>, inputs: JobInputs): Promise<void> {
  if (!inputs.runsSeed) return;
  const url = new URL(inputs.databaseUrl!);
  const database = decodeURIComponent(url.pathname.slice(1));
  const isForeign = run
    .recallAll("nubes.PostgresDatabase")
    .some(({ saved: { name, __sless } }) => name === database && (__sless.adopted || __sless.unproven));
  if (isForeign) {
    throw new Problem(`the database "${database}" was adopted or taken over, so a seed is refused.`, {
      next: "Nothing was run. Remove `seed`, or remove sless:throwaway from this stack's config.",
    });
  }
  const target = { host: url.hostname, port: Number(url.port), database };
  await refuseIfShared(api, target, (workload) => mayBeOurs(markerOn(workload), marker), "a seed");
}
