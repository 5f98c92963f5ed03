import type { CloudContext } from "../core/context";
import type { Body } from "./decode";
import { type Address, type SlessObject, subjectOf, targetOf, type WorkloadSpec } from "./objects";

const camelCase = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** The fields that the server owns and the contract only guesses at. */
function statusFields(ctx: CloudContext, fields: Body): Body {
  const present = Object.entries(fields).filter(([, value]) => value !== undefined);
  return ctx.dialect("sless", "statusFields", (style) =>
    Object.fromEntries(style === "none" ? [] : present.map(([k, v]) => [style === "camel" ? camelCase(k) : k, v])),
  );
}

export function encodeSpec(ctx: CloudContext, { runtime, entrypoint, memoryMb, timeoutSec, env }: WorkloadSpec): Body {
  return {
    runtime,
    entrypoint,
    memory_mb: memoryMb,
    timeout_sec: timeoutSec,
    ...(Object.keys(env).length > 0 && { [ctx.dialect("sless", "envField")]: env }),
  };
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
  return {
    name,
    namespace,
    ...encodeSpec(ctx, object.spec),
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
  return ctx.dialect("sless", "lists", (style) => {
    if (style === "items") return { items };
    return style === "null-when-empty" && items.length === 0 ? null : items;
  });
}
