// Which of a folder's files run, and in what order.
import { posix } from "node:path";
import { SourceError } from "../files/error";
import { listSome } from "../../pod/protocol/messages";
import { LAYOUTS, type Listed, type Listing } from "./layouts";
import { byName, groupByNumber, inOrder, isNumbered } from "./names";
import { findStrays } from "./strays";
import { isFile, type Tool, TOOLS } from "../../pod/protocol/migrations/tools";
import { findUndoFiles } from "./undo";

const SQL = /\.sql$/i;
const NOTES_OR_DATA = /(?<!\.sql)\.(md|markdown|rst|adoc|txt|pdf|html|png|jpe?g|svg|csv|tsv)$|\/readme$|\/\.[^/]*$/i;
const YEAR_LAST = /^\d\d?([._-])\d\d?\1(19|20)\d\d(?!\d)/;

export interface Choice {
  /** The tool whose layout the folder has, if it is more than numbered files. */
  tool?: Tool;
  files: Listed[];
  /** SQL files that this tool would not run. */
  skipped: string[];
  undo: string[];
  /** Why some of `files` may be no migrations, going by their names. */
  doubts: Map<string, string>;
}

/**
 * Refuses a folder in which it is unclear when a file should run, or in which one cannot. `settled` are the files that
 * the user has said are migrations.
 */
export function chooseFiles(folder: Omit<Listing, "sql">, settled: Set<string>): Choice {
  const { dir, paths } = folder;
  const { certain, doubtful } = findUndoFiles(paths.filter((path) => SQL.test(path)));
  const undo = new Set([...certain, ...doubtful.keys()]);
  const forward = paths.filter((path) => SQL.test(path) && !undo.has(path));
  const sql = forward.filter((path) => !isFile("repeatable", path));

  const choice = listVersioned({ ...folder, sql });
  const { tool } = choice;
  const mayRun = [...undo].filter((path) => doubtful.has(path) || settled.has(path));
  const files = mayRun.length > 0 ? listWith(mayRun, choice, { ...folder, sql }) : choice.files;
  const listed = new Set(files.map(({ name }) => name));
  const versioned = [...listed].filter((path) => !doubtful.has(path));
  const repeatable = forward.filter((path) => isFile("repeatable", path) && !listed.has(path));
  files.push(...repeatable.sort((a, b) => byName(descriptionOf(a), descriptionOf(b))).map((name) => ({ name })));

  if (files.length === 0) {
    const found = `Files found: ${listSome(paths.toSorted())}.`;
    throw new SourceError(
      "sourceDir",
      `"${dir}" has no .sql file${tool ? ` of ${tool.name}'s` : ""} to apply. ${found} ` +
        "For migrations that are code, as those of Django, Alembic, Knex, Sequelize and TypeORM are, give sourceDir and " +
        'the tool\'s command in place of dir, as in command: "alembic upgrade head".',
    );
  }
  const foreign = paths.filter((path) => cannotRun(path, files));
  if (foreign.length > 0) {
    throw new SourceError(
      "sourceDir",
      `Cannot run ${listSome(foreign.sort())} in "${dir}": only .sql files can be migrations. ` +
        `Rewrite or rename it as one, or if it is no migration, list it in a .slessignore.`,
    );
  }
  const doubts = tool?.hasJournal ? [] : [...findStrays(versioned, repeatable, folder, tool), ...doubtful];
  return {
    tool,
    files,
    skipped: sql.filter((path) => !listed.has(path)).sort(),
    undo: [...undo].filter((path) => !listed.has(path)).sort(),
    doubts: new Map(doubts),
  };
}

/** The files, with some that are named as undo files in their places. Those have no say in whose folder it is. */
function listWith(more: string[], { tool, files }: Pick<Choice, "tool" | "files">, folder: Listing): Listed[] {
  const all = { ...folder, sql: [...folder.sql, ...more] };
  const listed = tool ? LAYOUTS[tool.name]!(all) : listNumbered(all);
  if (listed) return listed;
  const merged = [...files];
  const withNumberOf = groupByNumber(folder.sql);
  for (const name of more) {
    const sibling = merged.findLastIndex((file) => withNumberOf(name).includes(file.name));
    merged.splice(sibling < 0 ? merged.length : sibling + 1, 0, { name });
  }
  return merged;
}

function listVersioned(folder: Listing): Pick<Choice, "tool" | "files"> {
  for (const tool of TOOLS) {
    const files = LAYOUTS[tool.name]?.(folder);
    if (files) return { tool, files };
  }
  return { files: listNumbered(folder) };
}

function listNumbered(folder: Listing): Listed[] {
  const refuse = (unclear: string[], advice: string): void => {
    if (unclear.length === 0) return;
    throw new SourceError(
      "sourceDir",
      `Cannot tell when to run ${listSome(unclear.sort())} in "${folder.dir}". ${advice}`,
    );
  };
  refuse(
    folder.sql.filter((path) => !isNumbered(path)),
    "Start each name with a number or a date, as in 001_init.sql, or with R__ to run it last and whenever it " +
      "changes. List a file that must not run in a .slessignore.",
  );
  refuse(
    folder.sql.filter((path) => YEAR_LAST.test(path)),
    "Put the year first in a date, as in 2024-01-31_tags.sql.",
  );
  return inOrder(folder.sql).map((name) => ({ name }));
}

/** A file that is named as a migration is, or is all that a migration's own folder has, and is not SQL. */
function cannotRun(path: string, files: Listed[]): boolean {
  if (SQL.test(path) || NOTES_OR_DATA.test(path) || isFile("metadata", path)) return false;
  if (isNumbered(posix.basename(path)) || isFile("repeatable", path)) return true;
  return isNumbered(path) && !files.some(({ name }) => name.startsWith(`${path.split("/")[0]}/`));
}

/** What Flyway sorts repeatable files by. */
function descriptionOf(path: string): string {
  return posix.basename(path).slice("R__".length).replace(SQL, "").replaceAll("_", " ");
}
