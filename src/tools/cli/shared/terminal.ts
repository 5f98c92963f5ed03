// Data goes to standard output, and everything else to standard error.
import { randomUUID } from "node:crypto";
import { styleText } from "node:util";
import { printable } from "../../../base/printable";
import { Problem } from "../../../base/problem";
import { explain } from "../../../base/redact";
import { USAGE_ERROR, UsageError } from "./usage";

type Style = Parameters<typeof styleText>[0];

/** Stands for the escape character in our own colours until they are written. No log or reply can hold it. */
const OWN_ESCAPE = randomUUID();

/** Colours only for a terminal that wants them. What it returns must go through `write`. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  if (!stream.isTTY || !stream.hasColors()) return text;
  const [on, off] = styleText(style, "|", { validateStream: false }).replaceAll("\x1b", OWN_ESCAPE).split("|");
  return `${on}${text}${off}`;
}

/** A terminal is shown control characters as text, since it would obey them. A file or a pipe gets them as they are. */
export function write(stream: NodeJS.WriteStream, text: string, written?: () => void): void {
  stream.write(stream.isTTY ? printable(text).replaceAll(OWN_ESCAPE, "\x1b") : text, written);
}

export function print(text: string): void {
  write(process.stdout, `${text}\n`);
}

export function printJson(data: unknown): void {
  print(JSON.stringify(data, null, 2));
}

/** `widths` are those of the rows before, if the table comes in parts. They are brought up to date. */
export function printTable(given: string[][], widths: number[] = []): void {
  const onOneLine = (cell: string): string =>
    printable(cell.replace(/[\t\r\n]/g, (one) => JSON.stringify(one).slice(1, -1)));
  const rows = process.stdout.isTTY ? given.map((row) => row.map(onOneLine)) : given;
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  for (const row of rows) {
    // No padding follows the last value, whose own spaces stay.
    const cells = row.slice(0, row.findLastIndex(Boolean) + 1);
    print(cells.map((cell, column) => (column < cells.length - 1 ? cell.padEnd(widths[column]!) : cell)).join("  "));
  }
}

export function say(text: string): void {
  write(process.stderr, `${text}\n`);
}

/** For what Pulumi prints. */
export function relay(text: string): void {
  write(process.stderr, paint("dim", text, process.stderr));
}

export function report(error: unknown): void {
  // What Pulumi printed is not repeated if it has just been relayed.
  const { message = String(error), shown, summary } = error as Partial<Error> & { shown?: boolean; summary?: string };
  const text = error instanceof Problem ? explain(error) : shown ? summary : message;
  say(`${paint("red", "error:", process.stderr)} ${text}`);
}

/** Reports the error and makes the command fail. An exit code that is already set, as by Ctrl-C, stands. */
export function fail(error: unknown): void {
  report(error);
  process.exitCode ||= error instanceof UsageError ? USAGE_ERROR : 1;
}
