import { printableByPulumi } from "./printable";
import { Problem } from "./problem";

export const MASK = "[secret]";
/** Masking anything shorter would blank ordinary words and numbers. */
const MIN_LENGTH = 4;
/** From this length a value is masked inside a longer word too. */
const DISTINCTIVE_LENGTH = 10;
/** Errors travel to the engine in a gRPC header, and a large one hangs the connection. */
const MAX_QUOTE_LENGTH = 3000;

const secrets = new Set<string>();
/** What only looks like a secret is masked in errors and logs, but never in a result. */
const suspects = new Set<string>();

/** What follows a host's colon is its port, as in http://localhost:3000/reset?email=bob@example.com. */
const PASSWORD_IN_URL = /(\w:\/\/[^\s:/@[]+:)(?!\d+[/?#"',;)])[^\s@]+@/g;

/** A host, a port and a mode are no secrets, though a link saves them as such, and an error without them is useless. */
const ADDRESS = { key: /(^|_|^PG)(HOST|PORT|SSLMODE)$/i, value: /^[\w.:[\]-]+$/ };

/** Has every string within `value` masked in whatever this process quotes from now on. `key` is the value's name. */
export function keepSecret(value: unknown, key = ""): void {
  collect(secrets, value, key);
}

/** The same for a guess, such as a variable with "key" in its name. */
export function keepLikelySecret(value: unknown): void {
  collect(suspects, value, "");
}

function collect(into: Set<string>, value: unknown, key: string): void {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).forEach(([name, item]) => collect(into, item, name));
  }
  if (typeof value !== "string" || value.length < MIN_LENGTH) return;
  if (ADDRESS.key.test(key) && ADDRESS.value.test(value)) return;
  into.add(value).add(JSON.stringify(value).slice(1, -1)).add(encodeURIComponent(value));
}

/** For an error or a log: masks the secrets, and whatever looks like one. */
export function redact(text: string): string {
  return maskAll(text, [...secrets, ...suspects]).replace(PASSWORD_IN_URL, `$1${MASK}@`);
}

/** For a result, which must otherwise stay as it is: masks only what is known to be a secret. */
export function maskSecrets(text: string): string {
  return maskAll(text, [...secrets]);
}

export function maskSecretsInBytes(bytes: Buffer): Buffer {
  // In latin1 each byte is one character.
  const encoded = [...secrets].map((secret) => Buffer.from(secret).toString("latin1"));
  return Buffer.from(maskAll(bytes.toString("latin1"), encoded), "latin1");
}

function maskAll(text: string, values: string[]): string {
  const present = values.filter((value) => text.includes(value)).sort((a, b) => b.length - a.length);
  return present.reduce(mask, text);
}

function mask(text: string, secret: string): string {
  return text.replaceAll(secret, (match: string, at: number, whole: string) => {
    const insideWord = /\w/.test(whole.charAt(at - 1) + whole.charAt(at + match.length));
    return insideWord && match.length < DISTINCTIVE_LENGTH ? match : MASK;
  });
}

/** Keeps both ends of a long text: a log names its subject first and its failure last. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit / 4)}\n[… ${text.length - limit} characters left out …]\n${text.slice(-limit * 0.75)}`;
}

/** An error as the person at the terminal reads it: the cause, the server's words, the next step. */
export function explain(error: unknown): string {
  if (!(error instanceof Problem)) return quote(error instanceof Error ? error.message : String(error), 1000);
  const said = error.said && quote(error.said, MAX_QUOTE_LENGTH);
  return printableByPulumi([error.message, said, error.next].filter(Boolean).join("\n")).replaceAll("\n", "\n  ");
}

function quote(text: string, limit: number): string {
  return shorten(printableByPulumi(redact(text)), limit);
}
