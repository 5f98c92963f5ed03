import { SourceError } from "./error";

/** The start of anything in which a semicolon or a keyword means nothing; words are matched to pass over `a$b$`. */
const TOKEN = /--.*|\/\*|[eE]'|'[^']*'|"[^"]*"|\$(?:[\p{L}_][\p{L}\d_]*)?\$|[\p{L}_][\p{L}\d_$]*|\\.*|;/gu;

const COMMIT = /^(commit|end)( (work|transaction))?( and( no)? chain)?$/;
const ROLLBACK = /^(rollback|abort)\b(?!.* to\b)|^prepare transaction$/;
const COPY_FROM_STDIN = /^copy\b.* from stdin\b/;
/** pg_dump wraps its output in these two, which only guard psql. */
const HARMLESS_PSQL_COMMAND = /^\\(un)?restrict\b/;

interface Statement {
  start: number;
  end: number;
  /** Its keywords and bare names, in lower case, or the psql command as written. */
  words: string;
}

/**
 * Makes a file safe to run inside the runner's transaction. Its own COMMIT would save half of a file that then
 * fails, so it is blanked out; every other character keeps its place, and PostgreSQL's positions stay right.
 */
export function forOneTransaction(sql: string, shownPath: string): string {
  let result = "";
  let inFunctionBody = false;
  for (const { start, end, words } of statements(sql)) {
    const refuse = (problem: string): never => {
      const line = sql.slice(0, start).split("\n").length;
      throw new SourceError("sourceDir", `"${shownPath}", line ${line}: ${problem}`);
    };
    if (inFunctionBody) inFunctionBody = words !== "end";
    else if (/\bbegin atomic\b(?! end$)/.test(words)) inFunctionBody = true;
    else if (COMMIT.test(words) || HARMLESS_PSQL_COMMAND.test(words)) {
      result += sql.slice(result.length, start) + sql.slice(start, end).replace(/[^\n]/g, " ");
    } else if (ROLLBACK.test(words)) {
      refuse(`${words.toUpperCase()} would end the transaction that the file runs in. Remove it.`);
    } else if (COPY_FROM_STDIN.test(words)) {
      refuse("COPY FROM stdin works only in psql. Use INSERT, as `pg_dump --inserts` does.");
    } else if (words.startsWith("\\")) {
      refuse(`${words.split(/\s/, 1)[0]} is a command of psql, not SQL. Remove it.`);
    }
  }
  return result + sql.slice(result.length);
}

function* statements(sql: string): Generator<Statement> {
  const token = new RegExp(TOKEN);
  let words: string[] = [];
  let start = 0;
  for (let match = token.exec(sql); match; match = token.exec(sql)) {
    const [text] = match;
    if (text === "/*") token.lastIndex = endOfComment(sql, token.lastIndex);
    else if (/^e'/i.test(text)) token.lastIndex = endOfEscapeString(sql, token.lastIndex);
    else if (text.startsWith("$")) token.lastIndex = endOfDollarString(sql, token.lastIndex, text);
    else if (text.startsWith("\\")) yield { start: match.index, end: token.lastIndex, words: text };
    else if (text === ";") {
      yield { start, end: token.lastIndex, words: words.join(" ") };
      words = [];
    } else if (!/^['"-]/.test(text)) {
      if (words.length === 0) start = match.index;
      words.push(text.toLowerCase());
    }
  }
  yield { start, end: sql.length, words: words.join(" ") };
}

function endOfComment(sql: string, from: number): number {
  let depth = 1;
  for (const mark of sql.slice(from).matchAll(/\/\*|\*\//g)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return from + mark.index + 2;
  }
  return sql.length;
}

function endOfEscapeString(sql: string, from: number): number {
  for (const mark of sql.slice(from).matchAll(/\\.|''|'/gs)) if (mark[0] === "'") return from + mark.index + 1;
  return sql.length;
}

function endOfDollarString(sql: string, from: number, tag: string): number {
  const at = sql.indexOf(tag, from);
  return at < 0 ? sql.length : at + tag.length;
}
