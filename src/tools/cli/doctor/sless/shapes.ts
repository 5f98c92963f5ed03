// Verdicts on objects as the server spells them, whether the user's or throwaways. They quote keys and never values.
import { isJson, type Json } from "../../../../clients/nubes/wire";
import { decode } from "../../../../clients/sless/wire";
import { confirmed, tolerated, type Verdict } from "../shared/findings";
import { LIKELY, type Probe } from "./probe";

/** Undefined if none of them has variables. */
export function judgeVariables(probe: Probe, workloads: Json[]): Verdict | undefined {
  const keys = [probe.valueOf("envField"), ...LIKELY.envField];
  const key = keys.find((name) => workloads.some((workload) => isJson(workload[name])));
  if (key && key !== keys[0]) probe.settings.envField = key;
  return key ? probe.outcome("envField", true, "it") : undefined;
}

export function judgeReference(probe: Probe, object: Json): Verdict {
  const { settings } = probe;
  const isRead = decode(object, settings).function !== undefined;
  const key = Object.keys(object).find((name) => /^(func|fn$)/i.test(name));
  if (!isRead && key) settings.functionField = key;
  if (isRead && !settings.functionField && !object.function) return tolerated(`it is "${key}"`);
  return probe.outcome("functionField", isRead || key !== undefined, "it");
}

export function judgeBuildFields(workload: Json): Verdict {
  const missing = ["image_ref", "last_built_at", "s3_key"].filter((key) => !workload[key]);
  if (missing.length === 0) return confirmed();
  return tolerated(`a built object has no ${missing.join(", ")}; its fields are ${Object.keys(workload).join(", ")}`);
}
