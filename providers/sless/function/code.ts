import { resolve } from "node:path";
import { portablePath } from "../../../src/artifact/files/pattern";
import { Problem } from "../../../src/base/problem";
import type { SlessApi } from "../../../src/clients/sless/api";
import { DEFAULTS, RUNTIMES } from "../../../src/clients/sless/assumptions";
import { ENTRYPOINT_VARIABLE } from "../../../src/clients/sless/workload";
import { type Artifact, buildArtifact, type BuildRequest, codeOf, SourceError } from "../../../src/artifact";
import { runBuildStep } from "../../../src/artifact/build/run";
import { sha256 } from "../../../src/base/sha256";
import type { Draft, Step } from "../../core/definition";
import type { Run } from "../../core/run";
import type { Inputs } from "../../core/state";
import { speaker } from "../../core/step";
import { isKnown, UNKNOWN } from "../../core/unknown";
import { describeChanges, packContents } from "./changes";
import type { SavedArtifact, WorkloadInputs } from "./fields";
import { refusalToUpload, whyUploadIsNeeded } from "./ignored-code";
import { formerEntrypointIn } from "./move";

/** A command is a process of its own beside the wrapper, and often a whole framework. */
const COMMAND_MEMORY_MB = 512;

/** Hashes the code, and takes from it the runtime, the entrypoint and the default for memory. */
export async function prepareCode(draft: Draft<WorkloadInputs, SlessApi>): Promise<void> {
  const { inputs } = draft;
  await readCode(draft);
  const memoryMb = inputs.artifact.hasCommand || inputs.artifact.runsToEnd ? COMMAND_MEMORY_MB : DEFAULTS.memoryMb;
  const isKindKnown = inputs.code !== undefined || isKnown(inputs.artifact);
  Object.assign(inputs, { memoryMb: inputs.memoryMb ?? (isKindKnown ? memoryMb : UNKNOWN) });
}

async function readCode(draft: Draft<WorkloadInputs, SlessApi>): Promise<void> {
  const { inputs, previous, hints, refuse, run, say } = draft;
  if (
    inputs.runtime !== undefined &&
    isKnown(inputs.runtime) &&
    !RUNTIMES.includes(inputs.runtime) &&
    !inputs.allowUnknownRuntime
  ) {
    refuse("runtime", `must be one of ${RUNTIMES.join(", ")}. For a newer one, set allowUnknownRuntime: true.`);
  }
  const portable = (dir: string): string => portablePath(resolve(hints.programDir ?? ".", dir));
  if (inputs.sourceDir && isKnown(inputs.sourceDir)) inputs.sourceDir = portable(inputs.sourceDir);
  if (inputs.code?.dir && isKnown(inputs.code)) inputs.code.dir = portable(inputs.code.dir);

  Object.assign(inputs, { codeHash: UNKNOWN, artifact: UNKNOWN });
  if (!inputs.code && !inputs.sourceDir) return refuse("sourceDir", "is required.");
  if (inputs.__sless.secrets?.some(([name]) => name === "command")) {
    return refuse(
      "command",
      "is a secret, and it goes into the upload, which the platform's console shows to anyone. Put the secret in `env`, " +
        'and name that variable in the command, as in "node server.js --key $KEY".',
    );
  }
  const kept = hints.ignored?.some((path) => /^(sourceDir|\["sourceDir"\])$/.test(path)) ? previous : undefined;
  const whyUpload = kept && whyUploadIsNeeded(inputs, kept);
  if (kept) inputs.keepsCode = true;
  if (kept && !whyUpload) {
    const { runtime, entrypoint, codeHash, artifact } = kept;
    Object.assign(inputs, { runtime, entrypoint, codeHash, artifact });
    return settleEntrypointVariable(draft);
  }
  if (!isKnown(codeOf(inputs))) return;
  try {
    // With it, a move that cannot be made is refused in preview.
    const formerEntrypoint = previous && formerEntrypointIn(previous);
    const checkedCodeHash = previous?.command === inputs.command ? previous?.codeHash : undefined;
    // In a deployment, any resource may change a sibling's files. In a preview only a `build` does.
    const siblings = hints.preview ? await run.once("siblings", () => Promise.resolve(new Map())) : undefined;
    if (inputs.build && !inputs.code) {
      const caller = { say: speaker(run, inputs.__sless), cache: await cacheOf(run) };
      await runBuildStep(inputs.sourceDir!, inputs.build, caller);
      siblings?.clear();
    }
    const built = await build(run, inputs, { formerEntrypoint, checkedCodeHash, siblings });
    const isUpgrade = previous?.artifact?.mayHaveIgnoredFiles && previous.codeHash === built.codeHash;
    const artifact = withOtherCode(built, isUpgrade ? built.otherCodeHash : previous?.artifact?.otherCodeAtUpgrade);
    const { runtime, entrypoint, codeHash, warnings = [] } = artifact;
    if (whyUpload && codeHash !== kept.codeHash) return refuse("sourceDir", refusalToUpload(whyUpload));
    if (previous && artifact.hash !== previous.artifact?.hash) await nextContents(run, inputs, packContents(artifact));
    // The time limit may be built in.
    const hash = isKnown(inputs.timeoutSec) || !inputs.code ? artifact.hash : UNKNOWN;
    Object.assign(inputs, { runtime, entrypoint, codeHash, artifact: savedArtifactOf({ ...artifact, hash }) });
    // The state has only the hash of what was deployed. Unless that is the same, any file now left out may be among it.
    const lost =
      previous?.artifact?.mayHaveIgnoredFiles && previous.codeHash !== codeHash && artifact.findLostFiles?.();
    if (lost) return refuse("sourceDir", lost);
    if (inputs.isPrivate && !inputs.artifact.hasWrapper) {
      const reason =
        inputs.wrapper === false
          ? "cannot go with wrapper: false, since the wrapper is what checks the token. Remove one."
          : `needs a Node or Python function, since nothing would check the token in ${runtime}.`;
      refuse("", `access: "linked" ${reason}`);
    }
    for (const warning of warnings) say(warning);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return refuse(error.property, error.message);
  }
  settleEntrypointVariable(draft);
}

function settleEntrypointVariable({ inputs, refuse }: Draft<WorkloadInputs, SlessApi>): void {
  const override = inputs.env[ENTRYPOINT_VARIABLE];
  if (override !== undefined && isKnown(override) && override !== inputs.entrypoint) {
    refuse("env.SLESS_ENTRYPOINT", "the platform sets this from `entrypoint`, and the two differ. Remove it.");
  }
  // It would have the pod load the handler past the wrapper.
  if (override !== undefined && inputs.artifact.hasWrapper) {
    inputs.env = Object.fromEntries(Object.entries(inputs.env).filter(([name]) => name !== ENTRYPOINT_VARIABLE));
  }
}

/** The check, which reads the code, leaves them for the diff, which alone is shown the saved outputs. */
function nextContents(run: Run, { __sless }: Inputs, contents?: string): Promise<string | undefined> {
  return run.once(`the contents of ${__sless.urn}`, () => Promise.resolve(contents));
}

/** Prints the files and versions in which the code differs from the `deployed` contents. */
export async function sayCodeChanges({ run, say }: Step<SlessApi>, inputs: Inputs, deployed?: string): Promise<void> {
  const next = await nextContents(run, inputs);
  if (deployed && next) describeChanges(deployed, next).forEach((line) => say(line));
}

type Extras = Pick<BuildRequest, "token" | "wrapperKey" | "formerEntrypoint" | "checkedCodeHash" | "siblings">;

/** The code as it is now. Its own hash is what gets saved, should the folder have changed since the check. */
export async function artifactOf(run: Run, inputs: WorkloadInputs, extras: Extras): Promise<Deployable> {
  const built = await build(run, inputs, extras).catch((error: unknown) => {
    throw error instanceof SourceError ? new Problem(`${error.property}: ${error.message}`) : error;
  });
  const artifact = withOtherCode(built, inputs.artifact.otherCodeAtUpgrade);
  if (inputs.keepsCode && artifact.codeHash !== inputs.codeHash) {
    throw new Problem(`sourceDir: ${refusalToUpload("Its upload is lost, replaced or failed")}`);
  }
  return artifact;
}

type Deployable = Artifact & Pick<SavedArtifact, "otherCodeAtUpgrade">;

/** A job must run again for a new migration that is loaded by its path, but not merely because this package is newer. */
function withOtherCode(artifact: Artifact, atUpgrade?: string): Deployable {
  const { codeHash, otherCodeHash } = artifact;
  if (otherCodeHash === undefined) return artifact;
  if (otherCodeHash === atUpgrade) return { ...artifact, otherCodeAtUpgrade: atUpgrade };
  return { ...artifact, codeHash: sha256(codeHash + otherCodeHash) };
}

export function savedArtifactOf({ hash, traits, otherCodeAtUpgrade }: Deployable): SavedArtifact {
  return { hash, ...traits, ...(otherCodeAtUpgrade && { otherCodeAtUpgrade }) };
}

const cacheOf = (run: Run) => run.once("the builders' cache", () => Promise.resolve(new Map<string, unknown>()));

async function build(run: Run, inputs: WorkloadInputs, extras?: Extras): Promise<Artifact> {
  const debug = Boolean(process.env.SLESS_LOCAL && process.env.SLESS_LOCAL_INSPECT);
  const cache = await cacheOf(run);
  const { local, sless } = run.settings();
  const target = { isLocal: local !== undefined, podCpu: sless.podCpu };
  return buildArtifact({ ...codeOf(inputs), ...target, timeoutSec: inputs.timeoutSec, ...extras, debug, cache });
}
