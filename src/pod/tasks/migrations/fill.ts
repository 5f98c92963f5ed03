// Fills in a file's placeholders, and keeps their values out of what the job prints.
import { pbkdf2Sync } from "node:crypto";
import type { Migration } from "../../protocol/migrations/format";
import { findUpHalf, type Refuse } from "../../protocol/migrations/markers";
import { findPlaceholders, keyOf, quoteValue } from "../../protocol/migrations/placeholders";
import { toSteps } from "../../protocol/migrations/steps";

/** Any login may read the ledger, so a guess at a value must be slow to check against it. */
const HASH_ROUNDS = 100_000;
/** PostgreSQL cuts a long value short when it quotes it, so any part of this length is masked. */
const MASKED_PART = 8;

export class PlaceholderValues {
  private readonly byKey: Map<string, string>;

  constructor(given: Record<string, string>) {
    this.byKey = new Map(Object.entries(given).map(([name, value]) => [keyOf(name), value]));
  }

  /** As in Flyway, a repeatable file runs again when one of its values changes, and any other file runs once. */
  withChecksum(migration: Migration): Migration {
    const { kind, template, checksum } = migration;
    if (kind !== "repeatable" || !template) return migration;
    const values = JSON.stringify(template.names.map((name) => this.byKey.get(keyOf(name))));
    return { ...migration, checksum: pbkdf2Sync(values, checksum, HASH_ROUNDS, 32, "sha256").toString("hex") };
  }

  /** The file's text with the values in it, and its steps, which are found anew in that text. */
  fill(migration: Migration, written: Buffer): { migration: Migration; sql: Buffer } {
    const refuse: Refuse = (line, problem) => {
      throw new Error(`${migration.name}, line ${line}, with its placeholders filled in: ${this.mask(problem)}`);
    };
    const parts: Buffer[] = [];
    let copied = 0;
    for (const { name, start, end, quote } of findPlaceholders(written, findUpHalf(written, refuse).statements)) {
      const text = quoteValue(this.byKey.get(keyOf(name))!, quote);
      if (text === undefined) {
        throw new Error(
          `${migration.name} has \${${name}} between ${quote} quotes, where its value cannot have a quote, a backslash, ` +
            `a line break or a dollar sign that could end them. Change the value, or use it in a plain '…' string.`,
        );
      }
      parts.push(written.subarray(copied, start), Buffer.from(text));
      copied = end;
    }
    const sql = Buffer.concat([...parts, written.subarray(copied)]);
    const { noTransaction, procedures } = migration.template!;
    const half = findUpHalf(sql, refuse);
    half.noTransaction ||= noTransaction;
    return { migration: { ...migration, ...toSteps(sql, half, new Set(procedures), refuse) }, sql };
  }

  /** Puts `${name}` in place of each value, in any letter case, since PostgreSQL folds names. */
  readonly mask = (text: string): string => {
    const owners = new Array<string | undefined>(text.length);
    const folded = fold(text);
    for (const [name, value] of this.byKey) {
      const spellings = [value, value.replaceAll("'", "''")].map(fold);
      const size = Math.min(MASKED_PART, value.length);
      for (let at = 0; size > 0 && at + size <= text.length; at++) {
        const isInWord = size < MASKED_PART && /\w/.test(text.charAt(at - 1) + text.charAt(at + size));
        const part = folded.slice(at, at + size);
        if (!isInWord && spellings.some((spelling) => spelling.includes(part))) owners.fill(name, at, at + size);
      }
    }
    return text.replace(/./gs, (character, at: number) => {
      if (owners[at] === undefined) return character;
      return owners[at] === owners[at - 1] ? "" : `\${${owners[at]}}`;
    });
  };
}

/** As PostgreSQL does, and with every character staying in its place. */
const fold = (text: string): string => text.replace(/[A-Z]+/g, (upper) => upper.toLowerCase());
