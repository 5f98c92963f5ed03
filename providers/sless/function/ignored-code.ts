// `ignoreChanges: ["sourceDir"]`: the function keeps the code that it has, and the state goes on describing that code.
import { isDeepStrictEqual } from "node:util";
import { WRAPPER_ENTRYPOINT } from "../../../src/pod/protocol/wrapper";
import type { WorkloadInputs } from "./fields";

const DEFAULT_ENTRYPOINTS = ["handler.handle", "handler.Handle", WRAPPER_ENTRYPOINT];

/** Why the deployed upload cannot serve for these inputs, if it cannot. */
export function whyUploadIsNeeded(inputs: WorkloadInputs, previous: WorkloadInputs): string | undefined {
  if (!previous.artifact?.hash) return "This release builds each function once more";
  const isSame = {
    runtime: (inputs.runtime ?? previous.runtime) === previous.runtime,
    entrypoint: (inputs.entrypoint ? [inputs.entrypoint] : DEFAULT_ENTRYPOINTS).includes(previous.entrypoint),
    command: isDeepStrictEqual(inputs.command, previous.command),
    wrapper: (inputs.wrapper ?? true) === (previous.wrapper ?? true),
    access: inputs.isPrivate === previous.isPrivate,
  };
  const [changed] = Object.entries(isSame).find(([, same]) => !same) ?? [];
  return changed && `A change of ${changed} needs a new upload`;
}

export function refusalToUpload(cause: string): string {
  return (
    `${cause}, and the folder no longer holds the code that is deployed, which ignoreChanges says to keep. ` +
    'Restore that code, or take "sourceDir" out of ignoreChanges for one `up`.'
  );
}
