// Divides a file's statements into transactions.
import type { Batch, Migration, MigrationStep } from "./format";
import type { Refuse, UpHalf } from "./markers";
import type { Statement } from "./statements";

const BEGIN = /^(begin|start transaction)\b/;
const SET_ISOLATION = /^set (local |session )?transaction .*\bisolation level\b/;
const COMMIT = /^(commit|end)( (work|transaction))?( and( no)? chain)?$/;
const SETTING = /^(set (?!local\b|constraints\b|transaction\b)|reset |select (pg_catalog \. )?set_config$)/;
/** pg_dump wraps its output in two commands that only guard psql. Text is always sent as UTF-8. */
const LEFT_OUT = /^(\\(un)?restrict\b|set client_encoding\b)/;
const ISOLATION_LEVELS = ["serializable", "repeatable read"];

const REFUSED: [RegExp, (words: string) => string][] = [
  [/^\\/, (words) => `${words.split(/\s/, 1)[0]} is a command of psql, not SQL. Remove it.`],
  [/^copy\b.* from stdin\b/, () => "COPY FROM stdin works only in psql. Use INSERT, as `pg_dump --inserts` does."],
  [
    /^(rollback|abort)\b(?!.* to\b)|^prepare transaction$/,
    (words) => `${words.toUpperCase()} would end the transaction that the file runs in. Remove it.`,
  ],
  [/^discard all$/, () => "DISCARD ALL would give up the lock that keeps other deployments out. Remove it."],
];

const NAME = String.raw`(?:"[^"]*")+|\S+`;
const CREATE_INDEX = new RegExp(
  String.raw`^create (?:unique )?index concurrently (?:if not exists )?(?:(${NAME}) )??on (?:only )?((?:${NAME})(?: \. (?:${NAME}))*)`,
);
const CONCURRENT = /^(drop index concurrently\b|alter table .* detach partition .* concurrently$)/;
const ALONE = [
  /^(vacuum|alter system|reindex (schema|database|system)|(create|drop) (database|tablespace))\b/,
  /^(cluster( verbose)?$|alter database .* set tablespace\b|(create|alter|drop) subscription\b)/,
];
const COMMITS_INSIDE = /(;|\b(begin|loop|then|else)\b)\s*(commit|rollback)( and( no)? chain)?\s*;/i;
const ADD_VALUE = /\badd\s+value\s+(?:if\s+not\s+exists\s+)?('(?:[^']|'')*')/gi;

/** A file with more statements than this sends several in a query, which is quicker but blurs an error's line. */
const MAX_SINGLE_STATEMENTS = 1000;
const BATCH_BYTES = 32 * 1024;

type Steps = Pick<Migration, "steps" | "settings">;

/**
 * A file is one transaction wherever it can be, so that a failure leaves nothing. Its own COMMIT would save half of a
 * file that then fails, so that is left out. Only a file that cannot be one is divided: at its own BEGIN and COMMIT,
 * around each statement that must be alone, and after an enum value that it goes on to use. A tool's no-transaction
 * marker divides it at every statement.
 *
 * `procedures` holds the names of those that commit, from this file and the ones before it.
 */
export function toSteps(sql: Buffer, half: UpHalf, procedures: Set<string>, refuse: Refuse): Steps {
  const { statements, noTransaction } = half;
  const textOf = ({ start, end }: Statement): string => sql.toString("utf8", start, end);
  const lone = statements.map((statement) => loneStep(statement, textOf, noTransaction, procedures));
  const enums = findEnumValues(statements, textOf);
  const divided = noTransaction || lone.some(Boolean) || enums.used.size > 0 || enums.committed;

  const steps: MigrationStep[] = [];
  const settings: Batch[] = [];
  const cut = (): number => steps.push({ kind: "settings", batches: [] });
  cut();
  let begun: Statement | undefined;

  for (const [index, statement] of statements.entries()) {
    const { start, end, line, words, unclosed } = statement;
    if (unclosed) refuse(line, `this statement opens ${unclosed} and nothing closes it.`);
    if (LEFT_OUT.test(words)) continue;
    for (const [pattern, problem] of REFUSED) if (pattern.test(words)) refuse(line, problem(words));

    if (BEGIN.test(words) || SET_ISOLATION.test(words)) {
      if (divided && !begun && BEGIN.test(words)) cut();
      if (BEGIN.test(words)) begun = statement;
      const step = steps.at(-1)!;
      step.isolation = ISOLATION_LEVELS.find((level) => level === step.isolation || words.includes(level));
    } else if (COMMIT.test(words)) {
      if (!words.endsWith("and chain")) begun = undefined;
      if (divided) cut();
    } else if (lone[index]) {
      if (begun)
        refuse(line, `this cannot run in the transaction that line ${begun.line} begins. Put COMMIT before it.`);
      steps.push({ ...lone[index], batches: [{ start, end, line }] });
      cut();
    } else {
      const step = steps.at(-1)!;
      const last = step.batches.at(-1);
      const isNext = last !== undefined && last.end === statement.follows;
      if (isNext && statements.length > MAX_SINGLE_STATEMENTS && end - last.start <= BATCH_BYTES) {
        Object.assign(last, { end, lastLine: line });
      } else step.batches.push({ start, end, line });

      if (SETTING.test(words)) settings.push({ start, end, line });
      else step.kind = "transaction";
      if (!begun && (noTransaction || enums.used.has(statement))) cut();
    }
  }
  const filled = steps.filter(({ batches }) => batches.length > 0);
  return { steps: filled.length > 0 ? filled : steps.slice(0, 1), settings };
}

/** The step of a statement that cannot be in a transaction. */
function loneStep(
  statement: Statement,
  textOf: (statement: Statement) => string,
  noTransaction: boolean,
  procedures: Set<string>,
): Omit<MigrationStep, "batches"> | undefined {
  const { words } = statement;
  const code = (): string => textOf(statement).replace(/--.*|\/\*.*?\*\//g, " ");

  const [, index, table] = CREATE_INDEX.exec(words) ?? [];
  if (table) return { kind: "concurrent", builds: { table, index } };
  if (/^reindex\b/.test(words) && /\bconcurrently\b(?!\s+(false|off|0))/i.test(code())) {
    return { kind: "concurrent", builds: {} };
  }
  if (CONCURRENT.test(words)) return { kind: "concurrent" };
  // These two cannot be in a transaction if the table is partitioned, which only a marker can tell us.
  if (ALONE.some((pattern) => pattern.test(words)) || (noTransaction && /^(reindex|cluster)\b/.test(words))) {
    return { kind: "alone" };
  }

  const [, verb, name = ""] = /^(call|create(?: or replace)? procedure) (?:\S+ \. )?(\S+)/.exec(words) ?? [];
  if (verb === "call") return noTransaction || procedures.has(name) ? { kind: "procedure" } : undefined;
  if (verb && COMMITS_INSIDE.test(code())) procedures.add(name);
  return /^do\b/.test(words) && COMMITS_INSIDE.test(code()) ? { kind: "procedure" } : undefined;
}

/**
 * PostgreSQL lets nothing use a new enum value until it is committed. Finds the statements whose value the file
 * goes on to use, and whether the file itself commits a new value before its end.
 */
function findEnumValues(
  statements: Statement[],
  textOf: (statement: Statement) => string,
): { used: Set<Statement>; committed: boolean } {
  const added = new Map<Statement, string[]>();
  const used = new Set<Statement>();
  let committed = false;
  for (const statement of statements) {
    const { words } = statement;
    const values = /^(alter type|do)\b/.test(words) ? [...textOf(statement).matchAll(ADD_VALUE)] : [];
    if (values.length > 0) {
      added.set(
        statement,
        values.map(([, value]) => value!),
      );
    } else if (COMMIT.test(words)) {
      committed ||= added.size > 0 && statement !== statements.at(-1);
    } else if (added.size > 0 && !/^(create type|create .* language plpgsql)\b/.test(words)) {
      const text = textOf(statement);
      for (const [adder, literals] of added) if (literals.some((literal) => text.includes(literal))) used.add(adder);
    }
  }
  return { used, committed };
}
