// Moves a function to the wrapper's entrypoint. The old image lacks that file, and the user's own file must never be
// loaded bare. So the new image, which serves both (see src/artifact/node/bridge.ts), comes first, and the change follows.
import { WRAPPER_ENTRYPOINT } from "../../../src/pod/protocol/wrapper";
import { decodeVariable } from "../../../src/pod/protocol/variables";
import type { SlessObject, WorkloadSpec } from "../../../src/clients/sless/wire";
import { ENTRYPOINT_VARIABLE, loadedEntrypoint } from "../../../src/clients/sless/workload";
import { isEntrypoint } from "../../../src/artifact";
import type { WorkloadInputs } from "./fields";

/** The entrypoint that it has to move from, if any. Under a malformed one nothing answers, so none has to. */
export function formerEntrypointOf({ artifact }: WorkloadInputs, live: SlessObject): string | undefined {
  const loaded = loadedEntrypoint(live);
  return artifact.hasWrapper && loaded !== WRAPPER_ENTRYPOINT && isEntrypoint(loaded) ? loaded : undefined;
}

/** The new settings, but for those that the old image would misread: the entrypoint, and values in base64. */
export function specWhileMoving(spec: WorkloadSpec, live: SlessObject): WorkloadSpec {
  const encoded = Object.keys(spec.env).filter((name) => decodeVariable(spec.env[name]!) !== spec.env[name]);
  const later = [ENTRYPOINT_VARIABLE, ...encoded];
  const env = Object.fromEntries([
    ...Object.entries(spec.env).filter(([name]) => !later.includes(name)),
    ...Object.entries(live.env ?? {}).filter(([name]) => later.includes(name)),
  ]);
  return { ...spec, entrypoint: live.entrypoint ?? loadedEntrypoint(live), env };
}
