import type { Condition } from "../../clients/kubernetes/cluster";

/** A `problem` stops an install or makes one unhealthy. What could not be read is a problem too. */
export type Finding =
  | { level: "ok"; text: string } //
  | { level: "warning" | "problem"; text: string; fix: string };

export const ok = (text: string): Finding => ({ level: "ok", text });
export const warning = (text: string, fix: string): Finding => ({ level: "warning", text, fix });
export const problem = (text: string, fix: string): Finding => ({ level: "problem", text, fix });

/** Why a condition does not hold, or nothing if it does. One that speaks of an older `generation` does not. */
export function whyNot(type: string, conditions: Condition[] = [], generation = 0): string | undefined {
  const condition = conditions.find((one) => one.type === type);
  if (!condition) return "no controller has reported on it";
  if ((condition.observedGeneration ?? generation) < generation) return "no controller has seen its last change";
  return condition.status === "True" ? undefined : condition.message || condition.reason || condition.status;
}
