import { Problem } from "../../base/problem";
import type { Settings } from "../../base/settings";
import { POD_GRACE_SEC } from "./assumptions";

const MAX_GRACE_SEC = 900;

/** How long an old pod may go on serving after the new ones answer (A37). */
export function graceMsOf({ sless: { podGraceSec = String(POD_GRACE_SEC) } }: Settings): number {
  if (/^\d+$/.test(podGraceSec) && Number(podGraceSec) <= MAX_GRACE_SEC) return Number(podGraceSec) * 1000;
  throw new Problem(`sless:podGraceSec is "${podGraceSec}". It must be whole seconds, from 0 to ${MAX_GRACE_SEC}.`);
}
