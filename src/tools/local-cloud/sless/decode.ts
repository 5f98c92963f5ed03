import { z } from "zod";
import type { CloudContext } from "../core/context";
import { plainSchedule } from "./cron";
import { slessDialect } from "../dialects/sless";
import { refuse } from "./errors";
import type { Job, Kind, SlessObject, Trigger, Workload, WorkloadSpec } from "./objects";

export type Body = Record<string, unknown>;

const DEFAULT_MEMORY_MB = 128;
const DEFAULT_TIMEOUT_SEC = 30;

/** Reads one field as Go does: null is absent, a wrong type is an error, and other keys are nobody's concern. */
function field<T>(body: Body, key: string, type: z.ZodType<T>): T | undefined {
  const parsed = type.nullish().safeParse(body[key]);
  if (!parsed.success) throw refuse(400, `invalid JSON: field ${key} has the wrong type`);
  return parsed.data ?? undefined;
}

const text = (body: Body, key: string): string => field(body, key, z.string()) ?? "";
const integer = (body: Body, key: string): number | undefined => field(body, key, z.int());

/** The body, with a field that operators name differently under its usual name. */
function withUsualName(ctx: CloudContext, body: Body, point: "envField" | "referenceField" | "eventField"): Body {
  return { ...body, [slessDialect[point]]: ctx.dialect("sless", point, (key) => body[key]) };
}

export async function readBody(request: Request): Promise<Body> {
  const body = z.record(z.string(), z.unknown()).safeParse(await request.json().catch(() => undefined));
  if (!body.success) throw refuse(400, "invalid JSON: the body must be an object");
  return body.data;
}

/** The object that a POST describes. */
export function decodeObject(ctx: CloudContext, kind: Kind, namespace: string, body: Body): SlessObject {
  const address = { namespace, name: text(body, "name") };
  let object: SlessObject;
  if (kind === "trigger") object = { kind, ...address, ...decodeTrigger(ctx, body) };
  else if (kind === "job") object = { kind, ...address, ...decodeJob(ctx, body), phase: "Pending" };
  else object = { kind, ...address, spec: decodeSpec(ctx, kind, body), phase: "Pending" };

  const tooLong = ctx.dialect("sless", "maxNameLength", (limit) => address.name.length > limit);
  if (tooLong || !/^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(address.name)) {
    const limit = ctx.dialect("sless", "maxNameLength");
    const rule = `must be a DNS-1035 label of at most ${limit} characters`;
    throw refuse(400, `invalid ${kind} spec: metadata.name: Invalid value: "${address.name}": ${rule}`);
  }
  return object;
}

export function decodeSpec(ctx: CloudContext, kind: Workload["kind"], body: Body): WorkloadSpec {
  const runtime = text(body, "runtime");
  const entrypoint = text(body, "entrypoint");
  if (!text(body, "name") || !runtime) throw refuse(400, "name and runtime are required");
  if (!entrypoint && ctx.dialect("sless", "checksEntrypoint")) throw refuse(400, "entrypoint is required");
  const memoryMb = decodeMemory(ctx, body);

  const timeoutSec = integer(body, "timeout_sec") ?? (ctx.dialect("sless", "defaults") ? DEFAULT_TIMEOUT_SEC : 0);
  if (timeoutSec < 0 || timeoutSec > 900) throw refuse(400, "timeout_sec must be between 1 and 900");

  if (!ctx.dialect("sless", "runtimes", (known) => known.includes(runtime))) {
    const runtimes = ctx.dialect("sless", "runtimes");
    const supported = runtimes.map((known) => `"${known}"`).join(", ");
    const reason = `spec.runtime: Unsupported value: "${runtime}": supported values: ${supported}`;
    throw refuse(ctx.dialect("sless", "invalidSpecStatus"), `invalid ${kind} spec: ${reason}`);
  }
  const env = field(withUsualName(ctx, body, "envField"), "env_vars", z.record(z.string(), z.string())) ?? {};
  return { runtime, entrypoint, memoryMb, timeoutSec, env };
}

function decodeMemory(ctx: CloudContext, body: Body): number {
  const memoryMb = integer(body, "memory_mb") ?? (ctx.dialect("sless", "defaults") ? DEFAULT_MEMORY_MB : 0);
  const stored = ctx.dialect("sless", "memoryResetAbove", (resetAbove) => {
    if (resetAbove !== false) return memoryMb > resetAbove ? DEFAULT_MEMORY_MB : memoryMb;
    return memoryMb >= 1 && memoryMb <= 4096 ? memoryMb : undefined;
  });
  if (stored === undefined) throw refuse(400, "memory_mb must be between 1 and 4096");
  return stored;
}

export const INCOMPLETE_TRIGGER = "name, type and function are required";

function decodeTrigger(ctx: CloudContext, body: Body): Pick<Trigger, "type" | "function" | "schedule"> {
  const type = text(body, "type");
  const target = text(withUsualName(ctx, body, "referenceField"), "function");
  const schedule = text(body, "schedule");
  if (!text(body, "name") || !type || !target) throw refuse(400, INCOMPLETE_TRIGGER);
  if (type !== "http" && type !== "cron") {
    throw refuse(400, ctx.dialect("sless", "checksTriggerType") ? 'type must be "http" or "cron"' : INCOMPLETE_TRIGGER);
  }
  if (type === "cron") checkSchedule(schedule, ctx.dialect("sless", "cronFields"));
  return { type, function: target, schedule };
}

function checkSchedule(schedule: string, fields: 5 | 6): void {
  if (!schedule) throw refuse(400, "schedule is required for a cron trigger");
  if (!plainSchedule(schedule, fields)) {
    throw refuse(400, `invalid schedule "${schedule}": expected a cron expression of ${fields} fields`);
  }
}

function decodeJob(ctx: CloudContext, body: Body): Pick<Job, "function" | "eventJson" | "runId"> {
  const target = text(withUsualName(ctx, body, "referenceField"), "function");
  const runId = integer(body, "run_id") ?? 0;
  if (!text(body, "name") || !target) throw refuse(400, "name and function are required");
  if (runId < 0) throw refuse(400, "run_id must be 0 or more");
  return { function: target, eventJson: text(withUsualName(ctx, body, "eventField"), "event_json"), runId };
}
