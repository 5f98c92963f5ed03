import { manual, Problem } from "../../src/base/problem";
import { explain } from "../../src/base/redact";
import type { Run } from "./run";
import { FORWARDER, IDENTIFYING, labelOf, type Meta, type Props, type Saved } from "./state";

/** The state of a failed step travels in a gRPC header, and a large one hangs the engine. */
const MAX_STATE_BYTES = 12_000;
const SHORT_BYTES = 200;
const KEPT_WHOLE: string[] = ["__sless", "provider", "nubesProvider", ...IDENTIFYING];

/** A step that failed after its object came to exist. */
export class Unfinished extends Error {
  constructor(
    cause: unknown,
    readonly id: string,
    readonly saved: Saved,
  ) {
    super("unfinished", { cause });
  }
}

/** An error in the shape that Pulumi's provider host wants. */
export function forEngine(run: Run, meta: Meta, error: unknown): Error {
  const label = labelOf(meta);
  if (!(error instanceof Unfinished)) return quiet(label, `${label}: ${explain(error)}${pageFor(error)}`);

  // Pulumi saves this message in clear.
  let cause = error.cause;
  if (cause instanceof Problem && cause.fromUserCode) {
    run.print(`${label}: ${explain(cause)}`);
    cause = new Problem(cause.message, { said: "Its output is among the stack's diagnostics.", next: cause.next });
  }
  const message = `${label}: ${explain(cause)}${pageFor(error.cause)}`;
  const properties = { ...withinLimit(error.saved), __provider: FORWARDER };
  return Object.assign(quiet(label, message), { id: error.id, properties, reasons: [message] });
}

/** The manual explains what the servers say. */
function pageFor(error: unknown): string {
  return error instanceof Problem && error.said && !error.fromUserCode ? `\n  More: ${manual("troubleshooting")}` : "";
}

/** The host prints `${error}: ${error.stack}` besides passing the message on; this makes that one short line. */
function quiet(label: string, message: string): Error {
  return Object.assign(new Error(message), { stack: "failed.", toString: () => label });
}

/**
 * Empties the bulkiest values until the state fits. The next `up` then sees them as changed, which it would act on anyway.
 * Short values stay whatever happens: among them are the name and all else by which a delete finds the object.
 */
function withinLimit(saved: Saved): Props {
  const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
  const props: Props = { ...saved };
  const { secrets = [] } = saved.__sless;
  if (sizeOf(props) > MAX_STATE_BYTES) {
    // Marking whole arguments in place of their parts masks no less.
    const whole = [...new Set(secrets.map(([name]) => name))].map((name) => [name]);
    props.__sless = { ...saved.__sless, secrets: whole };
  }
  const isBulky = (key: string): boolean => !KEPT_WHOLE.includes(key) && sizeOf(props[key]) > SHORT_BYTES;
  for (const key of Object.keys(props)
    .filter(isBulky)
    .sort((a, b) => sizeOf(props[b]) - sizeOf(props[a]))) {
    if (sizeOf(props) <= MAX_STATE_BYTES) break;
    // Still there, so that it stays secret through a refresh.
    props[key] = typeof props[key] === "string" ? "" : Array.isArray(props[key]) ? [] : {};
  }
  return props;
}
