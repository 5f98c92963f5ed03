// What the client takes for granted about sless. The ids are those of docs/assumptions.md.
import { sha256 } from "../../base/sha256";
import { subjectHash } from "../../base/token";

/** A3 */
export function derivedNamespace(token: string): string | undefined {
  const hash = subjectHash(token);
  return hash && namespaceOfHash(hash);
}

/** A3 */
export const namespaceOfSubject = (subject: string): string => namespaceOfHash(sha256(subject));

const namespaceOfHash = (hash: string): string => `sless-${hash.slice(0, 16)}`;

export function workloadNamespace(namespace: string): string {
  return `sless-fn-${namespace}`;
}

/** A8, A9, A10, A17: each is the default of the `sless:` setting of its name. */
export const WIRE_DEFAULTS = {
  uploadPath: "upload",
  uploadPart: "code",
  envField: "env_vars",
  eventField: "event_json",
  jobsPath: "jobs",
};

/** A17: the variable that marks a function or service as one stack's. */
export const OWNER_VARIABLE = "PULUMI_SLESS_OWNER";

/** A14 */
export const NAME = { pattern: /^[a-z]([-a-z0-9]*[a-z0-9])?$/, maxLength: 63, safeLength: 40 };

/** A15 */
export const RUNTIMES = ["nodejs20", "python3.11", "go1.21"];

/** A16 */
export const DEFAULTS = { memoryMb: 128, timeoutSec: 30 };

/** A37: how long an old pod may go on serving. It is the default of Kubernetes, and of `sless:podGraceSec`. */
export const POD_GRACE_SEC = 30;

/** A18: all are sent, and any is read, unless `sless:functionField` names the one. */
export const FUNCTION_REFERENCES = ["function", "function_ref", "functionRef"];

/** A8 */
export const JOB_SUCCEEDED = /^(succeeded|completed?)$/i;

export const WAITS = {
  /** Above the 30 s for which the server holds a create while the name is being freed. */
  requestMs: 60_000,
  uploadMs: 300_000,
  /** A21: how far a read may lag behind a write. */
  cacheLagMs: 5000,
  /** A21: how long a deleted object may still answer, counting its finalizer (1 to 5 s). */
  lingerMs: 8000,
  /** How long a name may stay taken by an object that no read shows. */
  conflictMs: 60_000,
  /** A22: how soon after an upload the new build shows. */
  buildStartMs: 120_000,
  /** A39: how soon after a build or a change new pods are usually ready. */
  newPodsMs: 30_000,
  /** How long a job that an earlier run left gets to end by itself. */
  leftoverJobMs: 120_000,
};

/** Every server text that the client acts on. */
export const TEXTS = {
  /** A4 */
  unknownNamespace: /namespaces? \\?"[^"]*\\?" not found/,
  /** A12: in a JSON body, this is a missing object, if the list agrees. */
  notFound: /not found/i,
  /** A24: how a gateway words its own 404. The operator's speak of functions. */
  noRoute: /^(?!.*function).*(route|upstream|backend)/is,
  writeRace: /the object has been modified/,
  unreachable: /^function unreachable/,
  /** How operators before v0.1.18 report an absent route. */
  noSuchHost: /no such host/,
  proxyTimeout: /context deadline exceeded/,
  /** What stands in a job's message if the operator could not read its output. */
  noJobOutput: /^(completed successfully$|job failed, check pod logs)/,
  registryOutage: /\b50[0-4]\b.*(registry|push|gateway)|(registry|push).*\b50[0-4]\b/is,
};
