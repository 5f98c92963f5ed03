// All that these verbs print goes through here, so that no secret of the stack is among it. Nothing else is changed.
import { isUtf8 } from "node:buffer";
import { MASK, maskSecrets, maskSecretsInBytes } from "../../../base/redact";
import { print, printJson, printTable, say, write } from "./terminal";

let hasSaidSo = false;

/** Whoever keeps the result must know that it is not quite what the platform gave. */
function noteMasking(isChanged: boolean): void {
  if (!isChanged || hasSaidSo) return;
  hasSaidSo = true;
  say(`A secret of the stack is masked in this output, as ${MASK}.`);
}

export function masked(text: string, mask: (text: string) => string = maskSecrets): string {
  const result = mask(text);
  noteMasking(result !== text);
  return result;
}

export function maskedBytes(bytes: Buffer): Buffer {
  const result = maskSecretsInBytes(bytes);
  noteMasking(!result.equals(bytes));
  return result;
}

export function show(text: string): void {
  print(masked(text));
}

/** A file or a pipe gets the very bytes. A terminal gets text, and its prompt on a new line. */
export function showBytes(given: Buffer, stream: NodeJS.WriteStream = process.stdout): void {
  const bytes = maskedBytes(given);
  if (!stream.isTTY) return void stream.write(bytes);
  write(stream, bytes.toString().replace(/[^\n]$/, "$&\n"));
  if (!isUtf8(bytes)) say("That is not UTF-8 text. For its bytes, send the output to a file.");
}

export function showJson(data: object): void {
  const within = (value: unknown): unknown => {
    if (typeof value === "string") return masked(value);
    if (typeof value === "number") return masked(String(value)) === String(value) ? value : MASK;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(within);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [masked(key), within(item)]));
  };
  printJson(Object.fromEntries(Object.entries(data).map(([key, value]) => [key, within(value)])));
}

export function showTable(rows: string[][], widths?: number[]): void {
  printTable(
    rows.map((row) => row.map((cell) => masked(cell))),
    widths,
  );
}
