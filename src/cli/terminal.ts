// Data goes to standard output, and everything else to standard error.
import { styleText } from "node:util";
import { Problem } from "../problem";
import { explain } from "../redact";
import { USAGE_ERROR, UsageError } from "./usage";

type Style = Parameters<typeof styleText>[0];

/** Colours only for a terminal that wants them. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(data: unknown): void {
  print(JSON.stringify(data, null, 2));
}

export function printTable(rows: string[][]): void {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows)
    print(
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join("  ")
        .trimEnd(),
    );
}

export function say(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** For what Pulumi prints. */
export function relay(text: string): void {
  process.stderr.write(paint("dim", text, process.stderr));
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
