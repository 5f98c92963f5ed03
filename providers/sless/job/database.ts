import { DATABASE_VARIABLE } from "../../../src/pod/protocol/migrations/variables";
import { Problem } from "../../../src/base/problem";
import { encodeVariable } from "../../../src/pod/protocol/variables";
import type { SlessApi } from "../../../src/clients/sless/api";
import { requireRunnable } from "../../../src/clients/sless/jobs";
import { mustGet, readBack } from "../../../src/clients/sless/objects";
import type { WorkloadSpec } from "../../../src/clients/sless/wire";
import type { Step } from "../../core/definition";
import { pick } from "../../core/fields";
import { mayBeOurs } from "../../core/naming";
import type { Inputs } from "../../core/state";
import { keyOf, markerOn } from "../shared/cloud";
import { specFields } from "../function/fields";
import type { JobInputs } from "./fields";

/** Ends when sless shows the function of a `Migrations` with this job's database, so that the run cannot go to another. */
export async function pointAtDatabase({ api, run, marker }: Step<SlessApi>, inputs: Inputs & JobInputs): Promise<void> {
  const { databaseUrl, site, function: name } = inputs;
  if (databaseUrl === undefined) return;
  const live = await mustGet(api, "function", name);
  const value = encodeVariable(databaseUrl);
  if (live.env?.[DATABASE_VARIABLE] === value) return;

  // A function that was taken over on weak evidence keeps the marker that it had.
  const isUnproven = run.inState(keyOf("function", { site, name }))?.__sless.unproven;
  if (markerOn(live) !== undefined && !mayBeOurs(markerOn(live), marker) && !isUnproven) {
    throw new Problem(`the function "${name}" now belongs to another stack.`, {
      next: "Nothing was run. Give this Migrations another name, or set adopt: true to take the function back.",
    });
  }
  const env = { ...live.env, [DATABASE_VARIABLE]: value };
  const spec = { name, ...pick(specFields, live), env } as WorkloadSpec;
  await api.put("function", spec);
  // A20: a PUT may start a build.
  if ((await readBack(api, "function", spec)).phase !== "Ready") await requireRunnable(api, name);
}
