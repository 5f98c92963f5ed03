// A function's settings as the program has them, and as sless is given them.
import { DATABASE_VARIABLE } from "../../pod/protocol/migrations/variables";
import { keepSecret } from "../../base/redact";
import { TIMEOUT_VARIABLE } from "../../pod/protocol/command";
import { newRunKey, RUN_KEY_VARIABLE } from "../../pod/protocol/run-key";
import { decodesVariables, type Traits } from "../../pod/protocol/traits";
import {
  HOLD_VARIABLE,
  type Probe,
  PROBE_VARIABLE,
  ROUTE_VARIABLE,
  STAMP_VARIABLE,
  WRAPPER_ENTRYPOINT,
} from "../../pod/protocol/wrapper";
import { decodeVariable, encodeVariable } from "../../pod/protocol/variables";
import { OWNER_VARIABLE } from "./assumptions";
import { isDefault } from "./route";
import type { SlessObject, WorkloadKind, WorkloadSpec } from "./wire";

type Variables = Record<string, string>;

export interface WorkloadSettings extends WorkloadSpec {
  artifact: Traits;
  route?: string;
  probe?: Probe | false;
}

/** The package sets these itself. */
export const RESERVED_VARIABLES = [
  OWNER_VARIABLE,
  STAMP_VARIABLE,
  RUN_KEY_VARIABLE,
  ROUTE_VARIABLE,
  PROBE_VARIABLE,
  TIMEOUT_VARIABLE,
  HOLD_VARIABLE,
];
/** What the runtimes read. The operator sets it from the entrypoint, but for services only from v0.1.50. */
export const ENTRYPOINT_VARIABLE = "SLESS_ENTRYPOINT";

/** All but the owner's marker. It keeps the stamp, the key and the database that `live` has. */
export function platformSpec(kind: WorkloadKind, settings: WorkloadSettings, live?: SlessObject): WorkloadSpec {
  const { name, runtime, memoryMb, timeoutSec, artifact } = settings;
  const { [STAMP_VARIABLE]: stamp, [RUN_KEY_VARIABLE]: runKey, [DATABASE_VARIABLE]: database } = live?.env ?? {};
  const env: Variables = {
    ...(decodesVariables(artifact) ? mapValues(settings.env, encodeAndMask) : settings.env),
    ...(artifact.getsDatabase && database && { [DATABASE_VARIABLE]: database }),
    ...(stamp && { [STAMP_VARIABLE]: stamp }),
    ...(artifact.needsRunKey && (runKey ? { [RUN_KEY_VARIABLE]: runKey } : newRunKey())),
    ...wrapperVariables(settings),
    ...(artifact.hasWrapper && kind === "service" && { [ENTRYPOINT_VARIABLE]: WRAPPER_ENTRYPOINT }),
  };
  keepSecret(env[RUN_KEY_VARIABLE]);
  const entrypoint = artifact.hasWrapper ? WRAPPER_ENTRYPOINT : settings.entrypoint;
  return { name, runtime, entrypoint, memoryMb, timeoutSec, env };
}

/** What the wrapper is told. A variable can change without a build. */
export function wrapperVariables({ artifact, route, probe, timeoutSec }: WorkloadSettings): Variables {
  if (!artifact.hasWrapper) return {};
  const variables = {
    ...(route && { [ROUTE_VARIABLE]: route }),
    ...(probe && !isDefault(probe) && { [PROBE_VARIABLE]: probeText(probe) }),
    ...(artifact.runsToEnd && { [TIMEOUT_VARIABLE]: String(timeoutSec) }),
  };
  return mapValues(variables, encodeAndMask);
}

const probeText = (probe: Probe): string => JSON.stringify(probe, Object.keys(probe).sort());

/** Whether its pods must pass this probe before they are ready. */
export function hasProbe(live: SlessObject | undefined, probe: Probe): boolean {
  return decodeVariable(live?.env?.[PROBE_VARIABLE] ?? "") === probeText(probe);
}

/** The variables that sless has, as a program would write them. */
export function programVariables(live: SlessObject, { getsDatabase }: Traits = {}): Variables {
  const isOurs = ([name, value]: [string, string]): boolean =>
    RESERVED_VARIABLES.includes(name) ||
    name === (getsDatabase && DATABASE_VARIABLE) ||
    (name === ENTRYPOINT_VARIABLE && value === WRAPPER_ENTRYPOINT);
  const entries = Object.entries(live.env ?? {}).filter((entry) => !isOurs(entry));
  return mapValues(Object.fromEntries(entries), decodeVariable);
}

/** What a new pod of it would load. */
export function loadedEntrypoint(live: SlessObject): string {
  return live.env?.[ENTRYPOINT_VARIABLE] ?? live.entrypoint ?? "handler.handle";
}

/** An error that quotes the base64 of a secret gives the secret away. */
function encodeAndMask(value: string): string {
  const encoded = encodeVariable(value);
  if (encoded !== value) keepSecret(encoded);
  return encoded;
}

function mapValues(variables: Variables, change: (value: string) => string): Variables {
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, change(String(value))]));
}
