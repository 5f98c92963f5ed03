// The code that a function's arguments point to.
import { relative, resolve, sep } from "node:path";
import { Problem } from "../../../src/problem";
import type { SlessApi } from "../../../src/sless/api";
import { RUNTIMES } from "../../../src/sless/assumptions";
import { readSource, type Source, SourceError } from "../../../src/source";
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

  inputs.codeHash = UNKNOWN;
  if (!isKnown(inputs.sourceDir, inputs.exclude, inputs.runtime, inputs.entrypoint)) return;
  try {
    const source = await read(run, inputs);
    const { runtime, entrypoint, hash, uploadId, flaws = [], warnings = [] } = source;
    Object.assign(inputs, { runtime, entrypoint, codeHash: hash, obeysGitignore: true });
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
    for (const flaw of flaws) {
      if (previous?.codeHash === hash) say(`${flaw} The next change of its code will be refused.`);
      else refuse("sourceDir", flaw);
    }
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return refuse(error.property, error.message);
  }
  const override = inputs.env.SLESS_ENTRYPOINT;
  if (override !== undefined && isKnown(override) && override !== inputs.entrypoint) {
    refuse("env.SLESS_ENTRYPOINT", "the platform sets this from `entrypoint`, and the two differ. Remove it.");
  }
}

/** The code as it is now. Its own hash is what gets saved, should the folder have changed since the check. */
export function sourceOf(run: Run, inputs: WorkloadInputs, token?: string): Promise<Source> {
  return read(run, inputs, token).catch((error: unknown) => {
    throw error instanceof SourceError ? new Problem(`${error.property}: ${error.message}`) : error;
  });
}

function read(run: Run, inputs: WorkloadInputs, token?: string): Promise<Source> {
  const { sourceDir, sourceKind, runtime, entrypoint, exclude, timeoutSec, seedFile } = inputs;
  const debug = Boolean(process.env.SLESS_LOCAL && process.env.SLESS_LOCAL_INSPECT);
  return readSource({
    dir: sourceDir,
    kind: sourceKind,
    runtime,
    entrypoint,
    exclude,
    timeoutSec,
    token,
    seedFile,
    debug,
    siblings: run.siblings,
  });
}
