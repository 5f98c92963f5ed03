// What a deployment and the wrapper agree on. python.py repeats these values. Builds that are already deployed have
// them inside, so none can change.

/** What sless is told to load, for every Node and Python function. The user's handler is a setting inside the zip. */
export const WRAPPER_MODULE = "sless_entry";
export const WRAPPER_ENTRYPOINT = `${WRAPPER_MODULE}.handle`;

/** What the file that sless loads tells the Node wrapper. */
export interface WrapperSettings {
  uploadId: string;
  /** SHA-256 of a private function's token. It is built in, so that no edit of the variables can open the function. */
  tokenHash?: string;
  /** The path of the user's module, from the top of the zip. */
  file: string;
  /** What the user calls that file. */
  shownFile: string;
  /** The entrypoint's function. */
  name: string;
  hasSourceMap: boolean;
}

/** The reserved variable. It gets a new random value whenever the function's settings change. */
export const STAMP_VARIABLE = "PULUMI_SLESS_STAMP";

/**
 * Asks the wrapper for its revision. It is sent as a header, in the query and as the JSON body, so that it arrives even
 * where the event is not the assumed one (A15).
 */
export const REVISION_REQUEST = { "x-sless-wrapper": "revision" } as const;

/** Tells one set of pods from any other: by the upload that they run, and by the settings that they started with. */
export function revisionOf(uploadId: string, stamp = "0"): string {
  return `sless-revision-${uploadId}-${stamp}`;
}

/** The same upload's revision under other settings. */
export function withStamp(revision: string, stamp = "0"): string {
  return revision.replace(/\w+$/, () => stamp);
}

export function findRevision(text: string): string | undefined {
  return /sless-revision-\w+-\w+/.exec(text)?.[0];
}
