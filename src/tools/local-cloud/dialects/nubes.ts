export const nubesTiming = {
  /** An operation lasts this long, or as long as its real work if that is longer. */
  operationMs: 100,
  /** How long an instance stays locked after an operation has reported its end. */
  lockTailMs: 50,
  /** How long after `create_user` has succeeded its password reaches the vault. */
  vaultLagMs: 30,
  /** How often the PostgreSQL operator puts back passwords that were changed by SQL. At least 100. */
  passwordSyncMs: 3000,
};

/** The points on which the real service is unknown, or has changed. */
export interface NubesDialect {
  catalogue: "grouped" | "flat";
  /** Whether descriptors show their value lists, patterns and limits. These are enforced either way. */
  constraintsShown: boolean;
  underscoresAccepted: boolean;
  namesLowerCased: boolean;
  maxPageSize: number;
  descrReturned: boolean;
  deletedNamesFree: boolean;
  /** While busy, the status says so instead of staying `running`. */
  transitionalStatus: boolean;
  /** The members of a group in `state.params`. */
  scalars: "native" | "strings";
  host: "internalMaster" | "internalConnect" | "nested" | "cut-off";
  /** Whether an instance's internal host resolves where functions run. */
  sameCluster: boolean;
  /** Whether a user may read and write the rows of databases that it does not own. */
  rowRights: boolean;
  /** Whether PostgreSQL does without optional values and without `validate-cfs`. */
  partialForms: boolean;
  /** `users` and `databases` in `state.out`. */
  listing: "object" | "array" | "absent";
  /** Whether their entries have `role` and `dbOwner`. */
  listingDetails: boolean;
  adminPasswordInOut: boolean;
  passwordsNeedEscaping: boolean;
  vaultWrapper:
    "none" | "value" | "secret" | "data" | "password" | "token" | "record" | "nested" | "lone-key" | "json-string";
  /** `state.vault` changes whenever the users do. */
  vaultVersionShown: boolean;
  reconcileCuresGhosts: boolean;
  repeatedParam: "overwrites" | "adds-a-row";
  draftKeepsBusy: boolean;
  /** A second draft of an operation that has an unrun one is answered 409, with the first one's `Location`. */
  secondDraftRefused: boolean;
  refusedDraftRunnable: boolean;
  /** Operations are accepted while another runs. The lock's tail still refuses them. */
  sideBySide: boolean;
  lockNeverEnds: boolean;
  secondRun: "refused" | "runs-again";
  /** The first read of a finished operation has `dtFinish` and no verdict. */
  lateVerdict: boolean;
  /** `delete` starts a second operation, which fails, and `run` points to that one. */
  deleteFollowUp: boolean;
}

export const nubesDialect: NubesDialect = {
  catalogue: "grouped",
  constraintsShown: true,
  underscoresAccepted: false,
  namesLowerCased: false,
  maxPageSize: 100,
  descrReturned: true,
  deletedNamesFree: false,
  transitionalStatus: false,
  scalars: "native",
  host: "internalMaster",
  sameCluster: true,
  rowRights: false,
  partialForms: false,
  listing: "object",
  listingDetails: true,
  adminPasswordInOut: false,
  passwordsNeedEscaping: false,
  vaultWrapper: "none",
  vaultVersionShown: false,
  reconcileCuresGhosts: false,
  repeatedParam: "overwrites",
  draftKeepsBusy: false,
  secondDraftRefused: false,
  refusedDraftRunnable: true,
  sideBySide: false,
  lockNeverEnds: false,
  secondRun: "refused",
  lateVerdict: false,
  deleteFollowUp: false,
};
