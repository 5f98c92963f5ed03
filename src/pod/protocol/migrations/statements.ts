// Splits SQL where psql would. It knows no grammar beyond quotes, comments, parentheses and BEGIN ATOMIC.

export interface Statement {
  /** Byte offsets. The end is after the semicolon, if it has one. */
  start: number;
  end: number;
  line: number;
  /** Its first keywords and names outside parentheses, with spaces between, in lower case unless quoted. */
  words: string;
  /** Where the statement before it ends, if a semicolon ends it. The two may then be sent as one query. */
  follows?: number;
  /** The size of its longest string or function body. */
  longestQuote: number;
  /** The quote or comment that it opens and the file never closes. */
  unclosed?: string;
}

export interface Comment {
  line: number;
  comment: string;
  /** Whether nothing comes before it on its line. */
  alone: boolean;
}

/** To PostgreSQL, every byte beyond ASCII is a letter. */
const TOKEN =
  /--[^\r\n]*|\/\*|[eE]?'|"|\$(?:[A-Za-z_\x80-\xff][\w\x80-\xff]*)?\$|[\w\x80-\xff][\w\x80-\xff$]*|\\.*|[^ \t\r\n\f]/g;
const MAX_WORDS = 40;
const MAX_COMMENT = 300;

/**
 * A file's statements, and the comments between them. A comment inside a statement is passed over, unless
 * `endsStatement` says that it is a marker, which some tools take in place of a semicolon.
 */
export function scan(bytes: Buffer, endsStatement: (comment: string) => boolean): (Statement | Comment)[] {
  // With one character for each byte, every index is a byte offset.
  const sql = bytes.toString("latin1");
  const lineAt = lineCounter(sql);
  const token = new RegExp(TOKEN);
  const items: (Statement | Comment)[] = [];
  let open: Statement | undefined;
  let words: string[] = [];
  let [parentheses, blocks, previous] = [0, 0, ""];
  let follows: number | undefined;

  const close = (bySemicolon = false): void => {
    if (!open) return;
    open.words = Buffer.from(words.join(" "), "latin1").toString();
    items.push(open);
    follows = bySemicolon ? open.end : undefined;
    [open, words] = [undefined, []];
  };

  for (let match = token.exec(sql); match; match = token.exec(sql)) {
    const { 0: text, index: start } = match;
    const closedAt = endOf(text, sql, token.lastIndex);
    const end = (token.lastIndex = closedAt ?? sql.length);
    const nested = parentheses > 0 || blocks > 0;

    if (text.startsWith("--") || (text === "/*" && closedAt)) {
      const comment = bytes.toString("utf8", start, Math.min(end, start + MAX_COMMENT));
      if (open && !nested && endsStatement(comment)) close();
      if (!open) items.push({ line: lineAt(start), comment, alone: startsLine(sql, start) });
    } else if (text.startsWith("\\")) {
      close();
      items.push({ start, end, line: lineAt(start), words: text, longestQuote: 0 });
      follows = undefined;
    } else if (text === ";" && !nested) {
      if (open) open.end = end;
      close(true);
    } else {
      open ??= { start, end, line: lineAt(start), words: "", follows, longestQuote: 0 };
      open.end = end;
      open.longestQuote = Math.max(open.longestQuote, end - start - text.length);
      if (!closedAt) open.unclosed = text;
      if (text === "(") parentheses++;
      else if (text === ")") parentheses--;
      else if (parentheses === 0 && /^[\w\x80-\xff".]/.test(text)) {
        const word = text === '"' ? sql.slice(start, end) : text.replace(/[A-Z]+/g, (upper) => upper.toLowerCase());
        // The body of a function in standard SQL holds semicolons, and ends at the END that no CASE accounts for.
        if (blocks > 0) blocks += Number(word === "case") - Number(word === "end");
        else if (word === "atomic" && previous === "begin" && words[0] === "create") blocks = 1;
        if (words.length < MAX_WORDS) words.push(word);
        previous = word;
      }
    }
  }
  close();
  return items;
}

/** Each token of a text, with the end of what it opens. */
export function* tokensOf(sql: string): Generator<{ token: string; start: number; end: number }> {
  const pattern = new RegExp(TOKEN);
  for (let match = pattern.exec(sql); match; match = pattern.exec(sql)) {
    const end = (pattern.lastIndex = endOf(match[0], sql, pattern.lastIndex) ?? sql.length);
    yield { token: match[0], start: match.index, end };
  }
}

/** The end of what `token` opens, or of the token itself. Nothing, if the file ends first. */
function endOf(token: string, sql: string, from: number): number | undefined {
  if (token.length > 1 && token.startsWith("$")) {
    const at = sql.indexOf(token, from);
    return at < 0 ? undefined : at + token.length;
  }
  const marks = INSIDE.get(token);
  if (!marks) return from;
  marks.lastIndex = from;
  let depth = 1;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    if (mark[0] === "/*") depth++;
    else if (mark[1] && --depth === 0) return marks.lastIndex;
  }
  return undefined;
}

/** What matters after each opening token. The group is what closes it. */
const INSIDE = new Map([
  ["/*", /\/\*|(\*\/)/g],
  ["'", /''|(')/g],
  ['"', /""|(")/g],
  ["e'", /\\.|''|(')/gs],
  ["E'", /\\.|''|(')/gs],
]);

function startsLine(sql: string, at: number): boolean {
  while (sql[at - 1] === " " || sql[at - 1] === "\t") at--;
  return at === 0 || sql[at - 1] === "\n";
}

/** Gives the line of each offset, which must be asked for in order. */
function lineCounter(sql: string): (offset: number) => number {
  let [line, next] = [1, sql.indexOf("\n")];
  return (offset) => {
    for (; next >= 0 && next < offset; next = sql.indexOf("\n", next + 1)) line++;
    return line;
  };
}
