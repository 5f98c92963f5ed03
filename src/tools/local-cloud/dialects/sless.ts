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
export interface RuntimeStyle {
  /**
   * `body` hands the handler the request's JSON body, and answers 200 with the result. `aws` passes the whole request and
   * honours a `statusCode`. `aws-text` does so without lists and bytes.
   */
  event: "body" | "aws" | "aws-text";
  /** When the entrypoint is loaded. Only Python has another thread to load it on; Node then loads it after it listens. */
  loads: "before-listen" | "after-listen" | "on-thread" | "in-child";
  /** Whether Python's server gives each call a thread. */
  threads: boolean;
}

/** Where operators differ, or where the contract only guesses. */
export interface SlessDialect extends RuntimeStyle {
  /** Which paths ask for the token. */
  guarded: ("/v1" | "/fn")[];
  /** Where in the hash of the token's subject a tenant namespace's 16 digits begin. */
  namespaceOffset: number;
  unknownNamespaceStatus: 404 | 500;

  jobsPath: string;
  uploadPath: string;
  uploadPart: string;
  uploadLimitMib: number;
  /** 201 and 204, or 200 for both. */
  successStatuses: "exact" | "200";
  lists: "array" | "null-when-empty" | "items";
  unknownRoute: "text" | "json";
  missingObject: "json" | "text";
  deleteMissingStatus: 404 | 204;
  invalidSpecStatus: 400 | 500;

  envField: string;
  referenceField: string;
  eventField: string;
  statusFields: "snake" | "camel" | "none";
  succeededPhase: string;

  runtimes: string[];
  maxNameLength: number;
  cronFields: 5 | 6;
  /** Whether an omitted memory or timeout gets a default, or is read as 0. */
  defaults: boolean;
  /** If set, memory is not checked, and anything above this becomes the default. */
  memoryResetAbove: number | false;
  checksEntrypoint: boolean;
  checksTriggerType: boolean;
  checksTriggerFunction: boolean;

  /** How long a POST waits for an object of its name to finish being deleted. */
  createHoldMs: number;
  /** Whether a POST looks for a conflict in the lagging cache. */
  conflictsFromCache: boolean;
  showsTerminating: boolean;
  put: "replaces" | "merges" | "rebuilds";

  s3Keys: "unique" | "by-content";
  imageRefs: "stable" | "per-build";
  installsDependencies: boolean;
  rollsAfterBuild: boolean;
  /** The kinds whose pods are told their entrypoint. */
  entrypointReaches: ("function" | "service")[];
  /** Whether Kubernetes gets to expand `$$` and `$(NAME)` in a variable's value. */
  expandsVariables: boolean;
  keepsJobOutput: boolean;

  /** Whether a function has a route without an HTTP trigger. */
  publishesFunctions: boolean;
  removesRoutes: boolean;
  /** Whether a trigger's route comes back when its function is deleted and created again. */
  restoresRoutes: boolean;

  absentName: "json-404" | "text-404" | "502";
  noPodsError: string;
  /** A limit on calls that ignores `timeout_sec`. */
  callLimit: { ms: number; by: "proxy" | "ingress"; kinds: ("function" | "service")[] } | false;
  passesSubPath: boolean;
  passesStatus: boolean;
  /** `go-client` follows redirects and sends an internal Host. `transparent` does neither, and carries WebSockets. */
  proxy: "go-client" | "transparent";

  readinessProbe: boolean;
  /** Its failures count once the pod has been ready, or after `initialDelayMs`. */
  livenessProbe: { initialDelayMs: number; periodMs: number } | false;
}

export const slessDialect: SlessDialect = {
  guarded: ["/v1"],
  namespaceOffset: 0,
  unknownNamespaceStatus: 404,

  jobsPath: "jobs",
  uploadPath: "upload",
  uploadPart: "code",
  uploadLimitMib: 32,
  successStatuses: "exact",
  lists: "array",
  unknownRoute: "text",
  missingObject: "json",
  deleteMissingStatus: 404,
  invalidSpecStatus: 400,

  envField: "env_vars",
  referenceField: "function",
  eventField: "event_json",
  statusFields: "snake",
  succeededPhase: "Succeeded",

  runtimes: ["nodejs20", "python3.11", "go1.21"],
  maxNameLength: 63,
  cronFields: 5,
  defaults: true,
  memoryResetAbove: false,
  checksEntrypoint: true,
  checksTriggerType: true,
  checksTriggerFunction: false,

  createHoldMs: 30_000,
  conflictsFromCache: false,
  showsTerminating: true,
  put: "replaces",

  s3Keys: "unique",
  imageRefs: "stable",
  installsDependencies: true,
  rollsAfterBuild: true,
  entrypointReaches: ["function", "service"],
  expandsVariables: true,
  keepsJobOutput: true,

  publishesFunctions: false,
  removesRoutes: true,
  restoresRoutes: true,

  absentName: "json-404",
  noPodsError: "operation not permitted",
  callLimit: false,
  passesSubPath: true,
  passesStatus: true,
  proxy: "go-client",

  readinessProbe: true,
  livenessProbe: false,

  event: "body",
  loads: "before-listen",
  threads: false,
};
