import { Deadline } from "../../../src/base/http/deadline";
import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { deleteObject } from "../../../src/clients/sless/objects";
import { isOpen } from "../../../src/clients/sless/rollout";
import type { Step } from "../../core/definition";
import type { Inputs } from "../../core/state";
import type { TriggerInputs } from "./fields";

/** The step's own time has usually run out by then. */
const CLOSING_MS = 60_000;

/** If `work` fails while a private function still lets anyone in, as its old pods may, takes its URL away. */
export async function closingOnFailure<T>(
  step: Step<SlessApi>,
  inputs: Inputs & TriggerInputs,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!inputs.token || !(error instanceof Problem)) throw error;
    const api = step.api.withDeadline(new Deadline(CLOSING_MS));
    if (!(await isOpen(api, inputs.function, inputs.revision))) throw error;
    await deleteObject(api, "trigger", inputs.name);
    const closed = "Calls without the token still got through, so its URL has been taken away until the next `up`.";
    throw error.advise(`${closed} ${error.next ?? ""}`.trim());
  }
}
