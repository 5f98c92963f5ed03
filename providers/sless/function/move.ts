// Moves a function to the wrapper's entrypoint. The old image lacks that file, and the user's own file must never be
// loaded bare. So the new image, which serves both (see src/artifact/node/bridge.ts), comes first, and the change follows.
// The way back, to `wrapper: false`, has the same two steps (see src/artifact/shared/unwrapped.ts).
import { ROUTE_VARIABLE, WRAPPER_ENTRYPOINT } from "../../../src/pod/protocol/wrapper";
import { decodeVariable } from "../../../src/pod/protocol/variables";
import type { SlessObject, WorkloadSpec } from "../../../src/clients/sless/wire";
import { ENTRYPOINT_VARIABLE, loadedEntrypoint } from "../../../src/clients/sless/workload";
import { isEntrypoint, isWrapped } from "../../../src/artifact";
import type { WorkloadInputs } from "./fields";

/** The entrypoint that it has to move from, if any. Under a malformed one nothing answers, so none has to. */
export function formerEntrypointOf(inputs: WorkloadInputs, live: SlessObject): string | undefined {
  const loaded = loadedEntrypoint(live);
  const hasToMove = inputs.artifact.hasWrapper
    ? loaded !== WRAPPER_ENTRYPOINT && isEntrypoint(loaded)
    : loaded === WRAPPER_ENTRYPOINT && inputs.wrapper === false && isWrapped(inputs.runtime);
  return hasToMove ? loaded : undefined;
}

/** The entrypoint that it would have to move from to get the wrapper, as far as the last `up`'s inputs tell. */
export function formerEntrypointIn({ artifact, entrypoint = "" }: Partial<WorkloadInputs>): string | undefined {
  return !artifact?.hasWrapper && entrypoint !== WRAPPER_ENTRYPOINT && isEntrypoint(entrypoint)
    ? entrypoint
    : undefined;
}

/** The new settings, but for those that the old image would misread: the entrypoint, and values in base64. */
export function specWhileMoving(spec: WorkloadSpec, live: SlessObject): WorkloadSpec {
  const encoded = Object.keys(spec.env).filter((name) => decodeVariable(spec.env[name]!) !== spec.env[name]);
  // A wrapper that is about to go needs its route until then.
  const later = [ENTRYPOINT_VARIABLE, ...encoded, ...(ROUTE_VARIABLE in spec.env ? [] : [ROUTE_VARIABLE])];
  const env = Object.fromEntries([
    ...Object.entries(spec.env).filter(([name]) => !later.includes(name)),
    ...Object.entries(live.env ?? {}).filter(([name]) => later.includes(name)),
  ]);
  return { ...spec, entrypoint: live.entrypoint ?? loadedEntrypoint(live), env };
}
