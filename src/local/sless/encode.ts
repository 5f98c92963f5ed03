import type { CloudContext } from "../context";
import type { Body } from "./decode";
import { type Address, type SlessObject, subjectOf, targetOf } from "./objects";

const camelCase = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** The fields that the server owns and the contract only guesses at. */
function statusFields(ctx: CloudContext, fields: Body): Body {
  const style = ctx.dialect("sless", "statusFields");
  if (style === "snake") return fields;
  return style === "none" ? {} : Object.fromEntries(Object.entries(fields).map(([k, v]) => [camelCase(k), v]));
}

/** An object as the API shows it. Fields that are undefined are left out. */
export function encodeObject(ctx: CloudContext, object: SlessObject, origin: string): Body {
  const { name, namespace } = object;
  const urlOf = (address: Address): string => `${origin}/fn/${subjectOf(address)}`;

  if (object.kind === "trigger") {
    return {
      name,
      namespace,
      type: object.type,
      [ctx.dialect("sless", "referenceField")]: object.function,
      schedule: object.schedule,
      ...statusFields(ctx, { url: object.type === "http" ? urlOf(targetOf(object)) : undefined }),
    };
  }
  if (object.kind === "job") {
    return {
      name,
      namespace,
      [ctx.dialect("sless", "referenceField")]: object.function,
      [ctx.dialect("sless", "eventField")]: object.eventJson,
      run_id: object.runId,
      phase: object.phase === "Succeeded" ? ctx.dialect("sless", "succeededPhase") : object.phase,
      ...statusFields(ctx, { message: object.message }),
    };
  }
  const { runtime, entrypoint, memoryMb, timeoutSec, env } = object.spec;
  return {
    name,
    namespace,
    runtime,
    entrypoint,
    memory_mb: memoryMb,
    timeout_sec: timeoutSec,
    [ctx.dialect("sless", "envField")]: Object.keys(env).length > 0 ? env : undefined,
    phase: object.phase,
    ...statusFields(ctx, {
      message: object.message,
      image_ref: object.imageRef,
      last_built_at: object.lastBuiltAt,
      s3_key: object.upload?.s3Key,
      url: object.kind === "service" ? urlOf(object) : undefined,
    }),
  };
}

export function encodeList(ctx: CloudContext, items: Body[]): unknown {
  const style = ctx.dialect("sless", "lists");
  if (style === "items") return { items };
  return style === "null-when-empty" && items.length === 0 ? null : items;
}
