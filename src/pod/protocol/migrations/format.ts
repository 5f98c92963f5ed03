// What the runner is given. The two always travel in one archive, so this format can change freely.

export const PLAN_FILE = "plan.json";

/** Where the archive has the text of the plan's migration at `index`. */
export const sqlFile = (index: number): string => `sql/${index}.sql`;

/** What a seed's name starts with, in the plan and in the ledger. */
export const SEED = "seed:";

export interface Plan {
  /** In the order in which they run. */
  migrations: Migration[];
  /** Runs once, after them. Its text follows theirs in the archive. */
  seed?: Migration;
  /** The folder's other SQL files. A ledger may have one, which ran before it was known to be no migration. */
  unused: string[];
  timeoutSec: number;
}

export interface Migration {
  /** The file's path in its folder. */
  name: string;
  /** SHA-256 of its text with no BOM, LF line ends and no space at the end. Users' ledgers hold this. */
  checksum: string;
  /** What its tool's ledger calls it, if that does not follow from its name. */
  id?: string;
  /** A repeatable runs again when it changes. A snapshot stands for all files before it, in an empty database alone. */
  kind: "versioned" | "repeatable" | "snapshot";
  /** Most files are one transaction. There is always at least one step. */
  steps: MigrationStep[];
  /** Its SET statements, which a run that carries on from the middle of the file has to repeat. */
  settings: Batch[];
  /** Why it may be no migration, as words that follow its name. It never runs, but a ledger may have it. */
  doubt?: string;
  /** Set if its statements have `${name}` in them. */
  template?: Template;
}

export interface Template {
  names: string[];
  /** Whether its tool would fill them in. In any other file they are text, unless the program gives `placeholders`. */
  isCertain: boolean;
  /** What its steps depend on besides its text, since they are found anew once it is filled in. */
  noTransaction: boolean;
  procedures: string[];
}

export interface MigrationStep {
  /**
   * - `transaction`: any statements, committed together with the record of them.
   * - `settings`: a transaction that only sets up the session, and so leaves nothing to record.
   * - `alone`: one statement that PostgreSQL refuses in a transaction.
   * - `concurrent`: the same, but it blocks nobody while it waits for a lock.
   * - `procedure`: a CALL or DO that commits as it goes, so that a failure may leave some of its work.
   */
  kind: "transaction" | "settings" | "alone" | "concurrent" | "procedure";
  batches: Batch[];
  isolation?: string;
  /** The index that a concurrent step builds, as SQL names. REINDEX has neither. */
  builds?: { table?: string; index?: string };
}

/** Bytes of a file that go to PostgreSQL as one query: a statement, or in a long file several. */
export interface Batch {
  start: number;
  end: number;
  line: number;
  /** Where the last statement starts, if there are several. */
  lastLine?: number;
}
