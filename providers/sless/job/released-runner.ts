import { migrationsSource } from "../../../src/migrations/source";
import type { SlessApi } from "../../../src/sless/api";
import { build, buildFailure } from "../../../src/sless/build";
import { mustGet } from "../../../src/sless/objects";
import type { Step } from "../../core/definition";
import type { Inputs, Saved } from "../../core/state";
import { keyOf } from "../cloud";
import type { JobInputs } from "./fields";

/**
 * An upgrade shows no change, so the function of a `Migrations` from version 0.1.0 keeps that version's runner. If its
 * job has to run again with the same files, after a failure or on a recreated database, that runner would repeat its
 * mistakes. So the job uploads today's first. Such a function has no plan's hash to compare either, so a change of the
 * plan alone is uploaded here too.
 */
export async function replaceReleasedRunner(
  { api, run }: Step<SlessApi>,
  inputs: Inputs & JobInputs,
  saved?: JobInputs,
): Promise<void> {
  const key = keyOf("function", { site: inputs.site, name: inputs.function });
  const runner = run.recall(key)?.saved as Saved<{ planHash?: string }> | undefined;
  if (!inputs.migrations || runner?.planHash === inputs.planHash) return;
  if (saved ? saved.planHash === inputs.planHash : !runner) return;
  const source = migrationsSource(inputs.migrations);
  // With other files, the function has just been built anew.
  if (saved && !(Array.isArray(saved.rerunOn) && saved.rerunOn.includes(source.hash))) return;

  const built = await build(api, "function", await mustGet(api, "function", inputs.function), source.zip());
  if (built.phase !== "Ready") throw buildFailure(built);
}
