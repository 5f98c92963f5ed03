import type { World } from "../../support/direct";

export const FN = "sless.Function api";
export const ROUTE = "sless.Trigger api";
export const SERVICE = "sless.Service web";

/** A function with its trigger, tied together as an `HttpFunction` ties them. */
export async function deploy({ stack }: World, args: Record<string, unknown>, triggerArgs = {}) {
  const { name, revision, token, wrapperKey } = await stack.up(FN, args);
  const { probe } = args;
  await stack.up(ROUTE, { function: name, type: "http", revision, token, wrapperKey, probe, ...triggerArgs });
  return name;
}
