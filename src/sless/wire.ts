import { z } from "zod";
import { Problem } from "../problem";
import { FUNCTION_REFERENCES } from "./assumptions";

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
  event_json: text,
  phase: text,
  message: text,
  image_ref: text,
  last_built_at: text,
  s3_key: text,
});

export function decode(json: unknown, envField: string): SlessObject {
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
    function: FUNCTION_REFERENCES.map((key) => text.safeParse(wire[key]).data).find(Boolean),
    schedule: wire.schedule,
    runId: wire.run_id,
    eventJson: wire.event_json,
    phase: wire.phase,
    message: wire.message,
    imageRef: wire.image_ref,
    lastBuiltAt: wire.last_built_at,
    s3Key: wire.s3_key,
  };
}

/** A list is a bare array, `null` or `{ items }` (A9). Anything else must not pass for an empty one. */
export function decodeList(json: unknown, envField: string): SlessObject[] {
  const items = z.array(z.unknown()).nullable();
  const list = z.union([items, z.object({ items }).transform((wrapper) => wrapper.items)]).safeParse(json);
  if (!list.success) throw new Problem("sless sent a list in a shape that this package does not know.");
  return (list.data ?? []).map((item) => decode(item, envField));
}

/** Always the whole spec, since a PUT replaces it (A20). */
export function encode(spec: Spec, envField: string): Record<string, unknown> {
  const { name } = spec;
  if ("runtime" in spec) {
    const { runtime, entrypoint, memoryMb, timeoutSec, env } = spec;
    return { name, runtime, entrypoint, memory_mb: memoryMb, timeout_sec: timeoutSec, [envField]: env };
  }
  const references = Object.fromEntries(FUNCTION_REFERENCES.map((key) => [key, spec.function]));
  return "type" in spec
    ? { name, ...references, type: spec.type, schedule: spec.schedule }
    : { name, ...references, run_id: spec.runId, event_json: spec.eventJson };
}
