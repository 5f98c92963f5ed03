// What a deployment and the wrapper agree on. The Python wrapper repeats these values. Builds that are already deployed
// have them inside, so none can change.

/** What sless is told to load, for every Node and Python function. The user's handler is a setting inside the zip. */
export const WRAPPER_MODULE = "sless_entry";
export const WRAPPER_ENTRYPOINT = `${WRAPPER_MODULE}.handle`;

/** What the file that sless loads tells the wrapper. */
export interface WrapperSettings {
  uploadId: string;
  /** SHA-256 of a private function's token. It is built in, so that no edit of the variables can open the function. */
  tokenHash?: string;
  /** SHA-256 of the key for logs, start checks and `run`. Without one, all are refused. */
  keyHash?: string;
  app: ModuleSettings | CommandSettings;
  /** Shell lines that put the upload's own programs on the PATH of `pulumi-sless run`. */
  prelude?: string;
}

/** An app or a plain handler that is loaded into the wrapper's own process. */
export interface ModuleSettings {
  /** The path of the user's module, from the top of the zip. */
  file: string;
  /** What the user calls that file. */
  shownFile: string;
  /** The entrypoint's function. */
  name: string;
  hasSourceMap?: boolean;
}

/** A server that `/bin/sh -c` starts at the top of the zip, and that listens on `$PORT`. */
export interface CommandSettings {
  command: string;
}

/** Holds the function's URL under `/fn`. `FUNCTION_URL` is the same, unless the user has set that. */
export const ROUTE_VARIABLE = "PULUMI_SLESS_ROUTE";

/** Holds the user's `Probe` as JSON, if there is one. The pod is not ready until its app has passed it once. */
export const PROBE_VARIABLE = "PULUMI_SLESS_PROBE";

export interface Probe {
  /** GET by default. */
  method?: string;
  /** What follows the function's URL: it starts with "/" or "?". */
  path?: string;
  expectStatus?: number;
  expectBody?: string;
}

/** While it is set, a pod starts none of the user's code, and is not ready. So a function can be built before it may run. */
export const HOLD_VARIABLE = "PULUMI_SLESS_HOLD";

/** The reserved variable. It gets a new random value whenever the function's settings change. */
export const STAMP_VARIABLE = "PULUMI_SLESS_STAMP";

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
