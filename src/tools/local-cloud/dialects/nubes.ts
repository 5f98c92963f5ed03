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

/** The points on which the real service is unknown, or has changed. Each starts at its usual value. */
export class NubesDialect {
  catalogue: "grouped" | "flat" = "grouped";
  /** Whether descriptors show their value lists, patterns and limits. These are enforced either way. */
  constraintsShown: boolean = true;
  /** The catalogue does not yet ban underscores in the names of users and databases. */
  underscoresAccepted: boolean = false;
  namesLowerCased: boolean = false;
  maxPageSize: number = 100;
  descrReturned: boolean = true;
  deletedNamesFree: boolean = false;
  /** While busy, the status says so instead of staying `running`. */
  transitionalStatus: boolean = false;
  /** The members of a group in `state.params`. */
  scalars: "native" | "strings" = "native";
  host: "internalMaster" | "internalConnect" | "nested" | "cut-off" = "internalMaster";
  /** Whether an instance's internal host resolves where functions run. */
  sameCluster: boolean = true;
  /** Whether a user may read and write the rows of databases that it does not own. */
  rowRights: boolean = false;
  /** Whether PostgreSQL does without optional values and without `validate-cfs`. */
  partialForms: boolean = false;
  /** `users` and `databases` in `state.out`. */
  listing: "object" | "array" | "absent" = "object";
  /** Whether their entries have `role` and `dbOwner`. */
  listingDetails: boolean = true;
  adminPasswordInOut: boolean = false;
  passwordsNeedEscaping: boolean = false;
  vaultWrapper:
    | "none"
    | "value"
    | "secret"
    | "data"
    | "password"
    | "token"
    | "record"
    | "nested"
    | "lone-key"
    | "json-string" = "none";
  /** `state.vault` changes whenever the users do. */
  vaultVersionShown: boolean = false;
  reconcileCuresGhosts: boolean = false;
  repeatedParam: "overwrites" | "adds-a-row" = "overwrites";
  draftKeepsBusy: boolean = false;
  /** A second draft of an operation that has an unrun one is answered 409, with the first one's `Location`. */
  secondDraftRefused: boolean = false;
  refusedDraftRunnable: boolean = true;
  /** Operations are accepted while another runs. The lock's tail still refuses them. */
  sideBySide: boolean = false;
  lockNeverEnds: boolean = false;
  secondRun: "refused" | "runs-again" = "refused";
  /** The first read of a finished operation has `dtFinish` and no verdict. */
  lateVerdict: boolean = false;
  /** `delete` starts a second operation, which fails, and `run` points to that one. */
  deleteFollowUp: boolean = false;
}

export const nubesDialect = new NubesDialect();
