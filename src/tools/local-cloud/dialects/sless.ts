export const slessTiming = {
  /** Until a controller notices an upload, a new trigger or a new job. */
  reconcileMs: 50,
  /** From `Building` until the build ends, or as long as its real work if that is longer. */
  buildMs: 100,
  /** From `Ready` until the new pods start. */
  podStartMs: 50,
  /** How long an old pod goes on taking every other call, once the new one answers. */
  podOverlapMs: 0,
  /** From DELETE until the object is gone. */
  finalizerMs: 100,
  /** How long a route outlives the object that it belonged to. */
  routeLagMs: 0,
  /** How far reads are behind writes. */
  cacheLagMs: 0,
  /** Until a job's pod runs its handler. */
  jobMs: 50,
};

/** The ways in which a runtime may be written, none of which is known (A15). */
export class RuntimeStyle {
  /**
   * `body` hands the handler the request's JSON body, and answers 200 with the result. `aws` passes the whole request and
   * honours a `statusCode`. `aws-text` does so without lists and bytes.
   */
  event: "body" | "aws" | "aws-text" = "body";
  /** When the entrypoint is loaded. Only Python has another thread to load it on; Node then loads it after it listens. */
  loads: "before-listen" | "after-listen" | "on-thread" | "in-child" = "before-listen";
  /** Whether Python's server gives each call a thread. */
  threads: boolean = false;
}

/** Where operators differ, or where the contract only guesses. Each point starts at its usual value. */
export class SlessDialect extends RuntimeStyle {
  /** Which paths ask for the token. */
  guarded: ("/v1" | "/fn")[] = ["/v1"];
  /** Where in the hash of the token's subject a tenant namespace's 16 digits begin. */
  namespaceOffset: number = 0;
  unknownNamespaceStatus: 404 | 500 = 404;

  jobsPath: string = "jobs";
  uploadPath: string = "upload";
  uploadPart: string = "code";
  uploadLimitMib: number = 32;
  /** 201 and 204, or 200 for both. */
  successStatuses: "exact" | "200" = "exact";
  lists: "array" | "null-when-empty" | "items" = "array";
  unknownRoute: "text" | "json" = "text";
  missingObject: "json" | "text" = "json";
  deleteMissingStatus: 404 | 204 = 404;
  invalidSpecStatus: 400 | 500 = 400;

  envField: string = "env_vars";
  referenceField: string = "function";
  eventField: string = "event_json";
  statusFields: "snake" | "camel" | "none" = "snake";
  succeededPhase: string = "Succeeded";

  runtimes: string[] = ["nodejs20", "python3.11", "go1.21"];
  maxNameLength: number = 63;
  cronFields: 5 | 6 = 5;
  /** Whether an omitted memory or timeout gets a default, or is read as 0. */
  defaults: boolean = true;
  /** If set, memory is not checked, and anything above this becomes the default. */
  memoryResetAbove: number | false = false;
  checksEntrypoint: boolean = true;
  checksTriggerType: boolean = true;
  checksTriggerFunction: boolean = false;

  /** How long a POST waits for an object of its name to finish being deleted. */
  createHoldMs: number = 30_000;
  /** Whether a POST looks for a conflict in the lagging cache. */
  conflictsFromCache: boolean = false;
  showsTerminating: boolean = true;
  put: "replaces" | "merges" | "rebuilds" = "replaces";

  s3Keys: "unique" | "by-content" = "unique";
  imageRefs: "stable" | "per-build" = "stable";
  installsDependencies: boolean = true;
  rollsAfterBuild: boolean = true;
  /** The kinds whose pods are told their entrypoint. */
  entrypointReaches: ("function" | "service")[] = ["function", "service"];
  /** Whether Kubernetes gets to expand `$$` and `$(NAME)` in a variable's value. */
  expandsVariables: boolean = true;
  keepsJobOutput: boolean = true;

  /** Whether a function has a route without an HTTP trigger. */
  publishesFunctions: boolean = false;
  removesRoutes: boolean = true;
  /** Whether a trigger's route comes back when its function is deleted and created again. */
  restoresRoutes: boolean = true;

  absentName: "json-404" | "text-404" | "502" = "json-404";
  noPodsError: string = "operation not permitted";
  /** A limit on calls that ignores `timeout_sec`. */
  callLimit: { ms: number; by: "proxy" | "ingress"; kinds: ("function" | "service")[] } | false = false;
  passesSubPath: boolean = true;
  passesStatus: boolean = true;
  /** `go-client` follows redirects and sends an internal Host. `transparent` does neither, and carries WebSockets. */
  proxy: "go-client" | "transparent" = "go-client";

  readinessProbe: boolean = true;
  /** Its failures count once the pod has been ready, or after `initialDelayMs`. */
  livenessProbe: { initialDelayMs: number; periodMs: number } | false = false;
}

export const slessDialect = new SlessDialect();
