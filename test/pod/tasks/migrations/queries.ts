import { readMigrations } from "../../../../src/artifact/migrations/plan";
import { folder } from "../../../artifact/folders";

export const fileOf = (text: string, others = {}) => readMigrations(folder({ "1.sql": text, ...others })).files.at(-1)!;

/** The text of each query of a file, step by step. */
export function stepsOf(text: string, others = {}) {
  const { migration, sql } = fileOf(text, others);
  return migration.steps.map(({ kind, batches }) => [
    kind,
    ...batches.map((b) => sql.toString("utf8", b.start, b.end)),
  ]);
}

export const statementsOf = (text: string) => stepsOf(text).flatMap(([, ...statements]) => statements);
