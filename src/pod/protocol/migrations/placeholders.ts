// Flyway's `${name}`. The values may be secrets, and sless shows a function's source to anyone. So the archive has the
// text as it is written, and the values reach the runner in a variable.
import { type Statement, tokensOf } from "./statements";

/** The values by name, or false to run the text as it is written. */
export type Placeholders = Record<string, string> | false;

export const PLACEHOLDER_NAME = /^[\w:.-]+$/;
const PLACEHOLDER = /\$\{([\w:.-]+)\}/g;

/** To Flyway, letter case makes no difference. */
export const keyOf = (name: string): string => name.toLowerCase();

export interface Use {
  name: string;
  /** Byte offsets. */
  start: number;
  end: number;
  /** What opens the string, name or body that it is in, such as `'` or `$$`. Empty outside them. */
  quote: string;
}

/** The placeholders in these statements. Those in comments do not count. */
export function findPlaceholders(sql: Buffer, statements: Statement[]): Use[] {
  if (!sql.includes("${")) return [];
  return statements.flatMap(({ start, end }) => {
    const text = sql.toString("latin1", start, end);
    const matches = [...text.matchAll(PLACEHOLDER)];
    const quotes =
      matches.length > 0 ? [...tokensOf(text)].filter(({ token }) => /^(--|\/\*)|['"]$|^\$.*\$$/.test(token)) : [];
    return matches.flatMap(({ 0: whole, 1: name, index }): Use[] => {
      const around = quotes.find((quoted) => quoted.start <= index && index < quoted.end);
      const quote = around?.token ?? "";
      // In $${a,b}$$, the second dollar sign belongs to the quote.
      if (/^(--|\/\*)/.test(quote) || (around && index < around.start + quote.length)) return [];
      return [{ name: name!, start: start + index, end: start + index + whole.length, quote }];
    });
  });
}

/** A value as the SQL that stands for it inside `quote`. Nothing, if that cannot be known. */
export function quoteValue(value: string, quote: string): string | undefined {
  if (quote === "") return value;
  if (quote === "'" || quote === '"') return value.replaceAll(quote, quote + quote);
  if (/^e'$/i.test(quote)) return value.replace(/['\\]/g, "$&$&");
  // Between dollar quotes is plain text, or code with strings of its own, and each would need other escapes.
  return /['"\\\r\n]|\$\w*\$|^\$|\$$/.test(value) ? undefined : value;
}

/** In base64, which Kubernetes passes on as it is, whatever dollar signs the values have. */
export function encodePlaceholders(placeholders: Placeholders): string {
  const sorted = placeholders && Object.fromEntries(Object.entries(placeholders).sort(([a], [b]) => (a < b ? -1 : 1)));
  return Buffer.from(JSON.stringify(sorted)).toString("base64");
}

export function decodePlaceholders(variable: string | undefined): Placeholders | undefined {
  return variable ? (JSON.parse(Buffer.from(variable, "base64").toString()) as Placeholders) : undefined;
}
