import { z } from "zod";
import { Problem } from "../../base/problem";
import type { SlessSettings } from "../../base/settings";
import { FUNCTION_REFERENCES, WIRE_DEFAULTS } from "./assumptions";

export type WorkloadKind = "function" | "service";
export type Kind = WorkloadKind | "trigger" | "job";

export interface WorkloadSpec {
  name: string;
  runtime: string;
  entrypoint: string;
  memoryMb: number;
  timeoutSec: number;
  env: Record<string, string>;
}

export interface TriggerSpec {
  name: string;
  type: string;
  function: string;
  schedule?: string;
}

export interface JobSpec {
  name: string;
  function: string;
  runId: number;
  eventJson?: string;
}

export type Spec = WorkloadSpec | TriggerSpec | JobSpec;

/** An object of any kind as the server reports it. Only the name is certain to be there (A19). */
export interface SlessObject extends Partial<WorkloadSpec & TriggerSpec & JobSpec> {
  name: string;
  phase?: string;
  message?: string;
  imageRef?: string;
  lastBuiltAt?: string;
  s3Key?: string;
}

/** The settings that rename a field. */
export type FieldNames = Pick<SlessSettings, "envField" | "eventField" | "functionField">;

function fieldsOf(names: FieldNames): { envField: string; eventField: string; referenceFields: string[] } {
  const { envField = WIRE_DEFAULTS.envField, eventField = WIRE_DEFAULTS.eventField, functionField } = names;
  return { envField, eventField, referenceFields: functionField ? [functionField] : FUNCTION_REFERENCES };
}

// The server writes an unset text as "" or null.
const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const count = z
  .number()
  .nullish()
  .transform((value) => value ?? undefined);
const variables = z.record(z.string(), z.string()).catch({});

const object = z.looseObject({
  name: z.string(),
  runtime: text,
  entrypoint: text,
  memory_mb: count,
  timeout_sec: count,
  type: text,
  schedule: text,
  run_id: count,
  phase: text,
  message: text,
  image_ref: text,
  last_built_at: text,
  s3_key: text,
});

export function decode(json: unknown, names: FieldNames): SlessObject {
  const { envField, eventField, referenceFields } = fieldsOf(names);
  const { data: wire, error } = object.safeParse(json);
  if (!wire) {
    throw new Problem(`sless sent an object that this package cannot read: ${z.prettifyError(error)}`, {
      next: "Check sless:endpoint, and run `pulumi-sless doctor`.",
    });
  }
  return {
    name: wire.name,
    runtime: wire.runtime,
    entrypoint: wire.entrypoint,
    memoryMb: wire.memory_mb,
    timeoutSec: wire.timeout_sec,
    env: variables.parse(wire[envField]),
    type: wire.type,
    function: referenceFields.map((key) => text.safeParse(wire[key]).data).find(Boolean),
    schedule: wire.schedule,
    runId: wire.run_id,
    eventJson: text.safeParse(wire[eventField]).data,
    phase: wire.phase,
    message: wire.message,
    imageRef: wire.image_ref,
    lastBuiltAt: wire.last_built_at,
    s3Key: wire.s3_key,
  };
}

/** A list is a bare array, `null` or `{ items }` (A9). Anything else must not pass for an empty one. */
export function decodeList(json: unknown, names: FieldNames): SlessObject[] {
  const items = z.array(z.unknown()).nullable();
  const list = z.union([items, z.object({ items }).transform((wrapper) => wrapper.items)]).safeParse(json);
  if (!list.success) throw new Problem("sless sent a list in a shape that this package does not know.");
  return (list.data ?? []).map((item) => decode(item, names));
}

/** Always the whole spec, since a PUT replaces it (A20). */
export function encode(spec: Spec, names: FieldNames): Record<string, unknown> {
  const { envField, eventField, referenceFields } = fieldsOf(names);
  const { name } = spec;
  if ("runtime" in spec) {
    const { runtime, entrypoint, memoryMb, timeoutSec, env } = spec;
    return { name, runtime, entrypoint, memory_mb: memoryMb, timeout_sec: timeoutSec, [envField]: env };
  }
  const references = Object.fromEntries(referenceFields.map((key) => [key, spec.function]));
  return "type" in spec
    ? { name, ...references, type: spec.type, schedule: spec.schedule }
    : { name, ...references, run_id: spec.runId, [eventField]: spec.eventJson };
}
