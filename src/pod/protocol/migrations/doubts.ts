// The refusal of files in doubt. A preview makes it for a new `Migrations`. For one that is deployed the job does, since
// only the ledger can tell which files the database has accepted already.
import { patternFor, listSome } from "../messages";
import type { Migration } from "./format";
import { keyOf } from "./placeholders";

const MAX_LISTED = 20;

/** `given` are the names in `placeholders`, or that argument where it is false or absent. Nothing, if all may run. */
export function describeDoubts(migrations: Migration[], given: string[] | false | undefined): string | undefined {
  const doubtful = migrations.filter(({ doubt }) => doubt);
  const unfilled = migrations.flatMap((migration) => {
    const names = missingPlaceholders(migration, given).map((name) => `\${${name}}`);
    return names.length > 0 ? [`${migration.name} has ${listSome(names)}, with no value.`] : [];
  });
  const lines: string[] = [];

  if (doubtful.length > 0) {
    const { name } = doubtful[0]!;
    lines.push(
      ...firstOf(doubtful.map((file) => `${file.name} ${file.doubt}.`)),
      `Settle each with a line in the folder's .slessignore: "!${patternFor(name)}" if it is a migration to run as it ` +
        `is, or "${patternFor(name)}" if it must not run.`,
    );
  }
  if (unfilled.length > 0) {
    lines.push(
      ...firstOf(unfilled),
      "Give each value in `placeholders`, or set `placeholders: false` to run the text as it is written.",
    );
  }
  return lines.length > 0 ? lines.join("\n  ") : undefined;
}

function missingPlaceholders({ template }: Migration, given: string[] | false | undefined): string[] {
  if (!template || given === false || (given === undefined && !template.isCertain)) return [];
  return template.names.filter((name) => !given?.some((key) => keyOf(key) === keyOf(name)));
}

function firstOf(lines: string[]): string[] {
  const rest = lines.length - MAX_LISTED;
  return rest > 0 ? [...lines.slice(0, MAX_LISTED), `And ${rest} more.`] : lines;
}
