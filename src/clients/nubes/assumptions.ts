// What the client takes for granted about Nubes, besides the shapes in wire.ts and outputs.ts.
// docs/assumptions.md lists them.

export const SERVICES = { postgres: 90, s3: 12, bucket: 13 };

/** An organisation, a vDC and a vApp can be deleted only once they have been suspended for some days. */
export const SUSPENDED_FIRST = { services: [19, 21, 26], days: 14 };

/** RabbitMQ offers `suspend`, but its help says that it does not work. */
export const NEVER_SUSPENDED = [93];

/** Of PostgreSQL. The catalogue's `create` takes 15 to 18, its `modify` all but 15, and its `recovery` only two. */
export const VERSIONS = { default: "17", unmodifiable: "15", restorable: ["16", "17"] };

/** How many buckets a storage may hold. Nubes makes one for each instance that is backed up to it. */
export const STORAGE_BUCKETS = { initial: 25, most: 1000 };

/** What a sensitive parameter reads back as. The catalogue's own flag for one has no known name. */
export const MASK = "*******";

export const WAITS = {
  requestMs: 60_000,
  /** The gateway now and then gives 401 for a valid token. */
  unauthorizedMs: 3000,
  /** A read that gives 500 for longer than this will not stop doing so. */
  serverErrorMs: 20_000,
  /** How long a read may contradict another, or an idle instance come without its state, before that is an error. */
  unclearMs: 10_000,
  /** How long an operation may still look like a draft after a `run` that had its effect. */
  submitMs: 6000,
  /** How far an instance's state may lag behind the end of an operation. */
  settleMs: 5000,
  /** The same after a success, where a second operation would be the greater harm. */
  settleAfterSuccessMs: 15_000,
  /** A lock that lasts longer than this may be somebody's operation, which changes the instance. */
  recheckMs: 1500,
  /** How far the vault may lag behind the list of users. */
  vaultMs: 120_000,
  /** How long busy flags are believed when the last operation is only somebody's draft. */
  strayDraftMs: 3000,
  /** A draft that is refused for this long is replaced, in case a refusal spoils it. */
  draftLifeMs: 60_000,
};

/** How often an operation is tried, while it fails in a way that passes and has had no effect. */
export const MAX_ATTEMPTS = 6;

/** Every server text that the client acts on. */
export const TEXTS = {
  locked: /concurrent operations|started operation on this instance/i,
  badToken: /401 Unauthorized|token signature is invalid/i,
  /** Only this 408 is known to come before any work. */
  signInTimeout: /IAM URL|idpResponse/,
  nameTaken: /not unique/i,
  duplicate: /уже существует|already exist|duplicate/i,
  /** Two writers met in the vault, or the orchestrator was not ready. Its "404" is no missing object. */
  passing: /не был создан|key doesn't exist|missing dependency|orchestrator communication error/i,
  secretNotCreated: /Секрет.*не был создан/is,
  missing: /не найден|not found|does not exist|отсутствует/i,
  rolledBack: /откат/i,
  ownsDatabase: /\bowns\b|\bowner\b|владел|владеет/i,
  invalidJson: /Invalid JSON String/i,
};

export const RESERVED_USERS = ["admin", "postgres", "standby"];
/** PostgreSQL's own. They are no stack's data, should Nubes list them. */
export const SYSTEM_DATABASES = ["postgres", "template0", "template1"];
