import { parseDuration } from "../../src/duration";
import { Deadline } from "../../src/http/deadline";
import { keepSecret } from "../../src/redact";
import { resolveSettings } from "../../src/settings";
import type { AnyDefinition, Step } from "./definition";
import { markerOf } from "./naming";
import type { Claim, Run } from "./run";
import { type Inputs, labelOf, type Meta, type Props, type Timeouts } from "./state";
import { isKnown } from "./unknown";

/** Connects to the resource's site with today's token, and starts its clock. */
export function beginStep(
  run: Run,
  definition: Pick<AnyDefinition, "cloud" | "timeout">,
  props: Inputs,
  timeout: keyof Timeouts,
): Step<unknown> {
  const say = speaker(run, props.__sless);
  const given = props.timeouts?.[timeout];
  const limitMs = (given && parseDuration(given)) || parseDuration(definition.timeout)!;
  const deadline = new Deadline(limitMs, `timeouts.${timeout}`, say);
  const api = definition.cloud.connect(props.site, resolveSettings(run.sources), deadline);
  return { api, deadline, run, say, marker: markerOf(props.__sless.stack) };
}

/** Pulumi shows a provider's output at stack level, with no resource attached. */
export function speaker(run: Run, meta: Meta): (line: string) => void {
  return (line) => run.print(`${labelOf(meta)}: ${line}`);
}

/** The engine hands the provider secrets as plain values; the program has noted which they are. */
export function protectSecrets(props: Pick<Inputs, "__sless">): void {
  for (const path of props.__sless.secrets ?? []) {
    keepSecret(path.reduce((value: unknown, key) => (value as Props | undefined)?.[key], props));
  }
}

/** Claims what is known of the object. Returns the reason if another resource has it. */
export function claim(run: Run, definition: AnyDefinition, inputs: Inputs & Props, id?: string): string | undefined {
  const claims: Claim[] = [{ key: definition.key(inputs) }, { key: definition.key(inputs, id) }];
  const all = [...claims, ...(definition.reserves?.(inputs) ?? [])];
  return run.claim(
    inputs.__sless,
    all.filter(({ key }) => isKnown(key.split(" "))),
  );
}
