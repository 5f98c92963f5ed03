// The code that a function's arguments point to.
import { relative, resolve, sep } from "node:path";
import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { RUNTIMES } from "../../../src/clients/sless/assumptions";
import { ENTRYPOINT_VARIABLE } from "../../../src/clients/sless/workload";
import { readSource, type Source, SourceError } from "../../../src/artifact";
import type { Draft } from "../../core/definition";
import type { Run } from "../../core/run";
import { isKnown, UNKNOWN } from "../../core/unknown";
import type { WorkloadInputs } from "./fields";

/** Hashes the code, and takes the runtime and the entrypoint from it. */
export async function prepareCode(draft: Draft<WorkloadInputs, SlessApi>): Promise<void> {
  const { inputs, previous, programDir, refuse, run, say } = draft;
  if (
    inputs.runtime !== undefined &&
    isKnown(inputs.runtime) &&
    !RUNTIMES.includes(inputs.runtime) &&
    !inputs.allowUnknownRuntime
  ) {
    refuse("runtime", `must be one of ${RUNTIMES.join(", ")}. For a newer one, set allowUnknownRuntime: true.`);
  }
  if (isKnown(inputs.sourceDir)) {
    // An absolute path would tie the state to one machine.
    inputs.sourceDir = relative(".", resolve(programDir, inputs.sourceDir)).replaceAll(sep, "/") || ".";
  }

  Object.assign(inputs, { codeHash: UNKNOWN, packaging: UNKNOWN });
  if (!isKnown(inputs.sourceDir, inputs.exclude, inputs.runtime, inputs.entrypoint)) return;
  try {
    const source = await read(run, inputs);
    const { runtime, entrypoint, hash, uploadId, flaws = [], warnings = [] } = source;
    const packaging = inputs.sourceKind ? "runner" : uploadId && "wrapper";
    Object.assign(inputs, { runtime, entrypoint, codeHash: hash, packaging, obeysGitignore: true });
    // The state has only the hash of what was deployed. Unless that is the same, any file now left out may be among it.
    const lost =
      previous && !previous.obeysGitignore && previous.codeHash !== hash && source.lostSinceEarlierRelease?.();
    if (lost) return refuse("sourceDir", lost);
    if (inputs.isPrivate && !uploadId) {
      refuse(
        "",
        `access: "linked" needs a Node or Python function, since nothing would check the token in ${runtime}.`,
      );
    }
    for (const warning of warnings) say(warning);
    for (const flaw of flaws) refuse("sourceDir", flaw);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return refuse(error.property, error.message);
  }
  const override = inputs.env[ENTRYPOINT_VARIABLE];
  if (override !== undefined && isKnown(override) && override !== inputs.entrypoint) {
    refuse("env.SLESS_ENTRYPOINT", "the platform sets this from `entrypoint`, and the two differ. Remove it.");
  }
  // It would have the pod load the handler past the wrapper.
  if (override !== undefined && inputs.packaging === "wrapper") {
    inputs.env = Object.fromEntries(Object.entries(inputs.env).filter(([name]) => name !== ENTRYPOINT_VARIABLE));
  }
}

/** What goes into an archive besides the inputs. */
interface Extras {
  token?: string;
  formerEntrypoint?: string;
}

/** The code as it is now. Its own hash is what gets saved, should the folder have changed since the check. */
export function sourceOf(run: Run, inputs: WorkloadInputs, extras: Extras): Promise<Source> {
  return read(run, inputs, extras).catch((error: unknown) => {
    throw error instanceof SourceError ? new Problem(`${error.property}: ${error.message}`) : error;
  });
}

function read(run: Run, inputs: WorkloadInputs, extras?: Extras): Promise<Source> {
  const { sourceDir, sourceKind, runtime, entrypoint, exclude, timeoutSec, seedFile } = inputs;
  const debug = Boolean(process.env.SLESS_LOCAL && process.env.SLESS_LOCAL_INSPECT);
  return readSource({
    dir: sourceDir,
    kind: sourceKind,
    runtime,
    entrypoint,
    exclude,
    timeoutSec,
    ...extras,
    seedFile,
    debug,
    siblings: run.siblings,
  });
}
