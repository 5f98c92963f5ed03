import { parseDuration } from "../../src/base/duration";
import { Deadline } from "../../src/base/http/deadline";
import { Problem } from "../../src/base/problem";
import { keepSecret } from "../../src/base/redact";
import type { AnyDefinition, Step } from "./definition";
import { markerOf } from "./naming";
import type { Run } from "./run";
import { type Inputs, labelOf, type Meta, type Props, type Timeouts } from "./state";
import { isKnown } from "./unknown";

/** Connects to the resource's site with today's token, and starts its clock: one of its `timeouts`, or a time in ms. */
export function beginStep(
  run: Run,
  { cloud, timeout }: AnyDefinition,
  props: Inputs,
  limit: keyof Timeouts | number,
): Step<unknown> {
  const say = speaker(run, props.__sless);
  const deadline =
    typeof limit === "number"
      ? new Deadline(limit)
      : new Deadline(parseDuration(props.timeouts?.[limit] ?? "") ?? parseDuration(timeout)!, `timeouts.${limit}`, say);
  const api = cloud.connect(props.site, run.settings(), deadline);
  return { api, deadline, run, say, marker: markerOf(props.__sless) };
}

/** A line names its resource too, since a component's children share one name and a log may show the line alone. */
export function speaker(run: Run, meta: Meta): (line: string) => void {
  return (line) => run.print(`${labelOf(meta)}: ${line}`, meta);
}

/** The engine hands the provider secrets as plain values; the program has noted which they are. */
export function protectSecrets(props: Pick<Inputs, "__sless">): void {
  for (const path of props.__sless.secrets ?? []) {
    keepSecret(
      path.reduce((value: unknown, key) => (value as Props | undefined)?.[key], props),
      path.at(-1),
    );
  }
}

export function withLock<T>(
  definition: AnyDefinition,
  step: Step<unknown>,
  inputs: Props,
  work: () => Promise<T>,
): Promise<T> {
  return definition.withLock ? definition.withLock(step, inputs, work) : work();
}

/** An object's key by its name and, where that differs, by its id. */
export function keysOf(definition: AnyDefinition, inputs: Inputs & Props, id?: string): string[] {
  return [definition.key(inputs), definition.key(inputs, id)];
}

export function isKnownKey(key: string): boolean {
  return isKnown(key.split(" "));
}

/** Claims what is known of the object, or refuses if another resource has it. */
export function claim(run: Run, definition: AnyDefinition, inputs: Inputs & Props, id?: string): void {
  const claims = [...keysOf(definition, inputs, id).map((key) => ({ key })), ...(definition.reserves?.(inputs) ?? [])];
  const clash = run.claim(
    inputs.__sless,
    claims.filter(({ key }) => isKnownKey(key)),
  );
  if (clash) throw new Problem(clash, { next: "Remove one of the two, or give it another name." });
}
