// The tools whose folders are more than numbered files.
import { SourceError } from "../files/error";
import { compareVersions, versionOf } from "../../pod/protocol/migrations/versions";
import { byName, inOrder, isNumbered } from "./names";

export interface Listing {
  /** As the user gave it, for messages. */
  dir: string;
  paths: string[];
  /** The .sql files that are neither undo files nor repeatable. */
  sql: string[];
  read(path: string): string;
}

export interface Listed {
  name: string;
  id?: string;
}

const JOURNAL = "meta/_journal.json";
const DIESEL_FOLDER = /^(\d+_diesel_initial_setup\/|\d{4}-\d\d-\d\d-\d{6}(-\d{4})?_)/;
const listed = (names: string[]): Listed[] => names.map((name) => ({ name }));

/** By the tool's name in TOOLS: the files that it would run, in its order. Nothing, if the folder is not the tool's. */
export const LAYOUTS: Partial<Record<string, (folder: Listing) => Listed[] | undefined>> = {
  Drizzle: listDrizzle,
  Prisma: listPrisma,
  Flyway: listFlyway,
  Diesel: listDiesel,
  Atlas: listAtlas,
};

/** A file that the journal lacks is left from an abandoned branch, and Drizzle never runs it. */
function listDrizzle({ dir, paths, read }: Listing): Listed[] | undefined {
  if (!paths.includes(JOURNAL)) return undefined;
  const refuse = (problem: string): never => {
    throw new SourceError("sourceDir", `Drizzle's journal, "${JOURNAL}" in "${dir}", ${problem}`);
  };
  const text = read(JOURNAL);
  let files: Listed[];
  try {
    const { entries } = JSON.parse(text) as { entries: { tag: string; when: number }[] };
    files = entries.map(({ tag, when }) => ({ name: `${tag.normalize("NFC")}.sql`, id: String(when) }));
  } catch (error) {
    return refuse(`is not JSON with a list of entries that each have a tag: ${(error as Error).message}`);
  }
  const unlisted = new Set(paths);
  for (const { name } of files) {
    if (!unlisted.delete(name)) refuse(`lists ${name}${paths.includes(name) ? " twice" : ", which is not there"}.`);
  }
  return files;
}

/** By the letters of the folder's name, so 10 comes before 9. */
function listPrisma({ paths, sql }: Listing): Listed[] | undefined {
  if (!paths.includes("migration_lock.toml")) return undefined;
  const folders = sql.flatMap((path) => /^([^/]+)\/migration\.sql$/.exec(path)?.[1] ?? []);
  return listed(folders.sort(byName).map((folder) => `${folder}/migration.sql`));
}

function listAtlas({ paths, sql }: Listing): Listed[] | undefined {
  // Atlas keeps that file for other tools' layouts too.
  if (!paths.includes("atlas.sum") || sql.some((path) => /^V\d/.test(path))) return undefined;
  return listed(sql.filter((path) => !path.includes("/")).sort(byName));
}

/** By the version in the file's own name, whichever subfolder it is in, and never as a date. */
function listFlyway({ sql }: Listing): Listed[] | undefined {
  const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
  const prefixes = sql.map((path) => /^[VB]\d[\d._]*?__/.exec(nameOf(path))?.[0]);
  // Flyway refuses two files of one version, so those are plain numbered files in numbered folders.
  if (sql.length === 0 || prefixes.includes(undefined) || new Set(prefixes).size < sql.length) return undefined;
  // B5 holds all up to V5, and so comes after it.
  const compare = (a: string, b: string): number =>
    compareVersions(versionOf(a.slice(1)), versionOf(b.slice(1))) || byName(b, a);
  return listed(sql.toSorted((a, b) => compare(nameOf(a), nameOf(b))));
}

/** Only each folder's up.sql. Teams keep scripts to run by hand beside those. */
function listDiesel({ sql }: Listing): Listed[] | undefined {
  const ups = sql.filter((path) => /^\d[^/]*\/up\.sql$/.test(path));
  const others = sql.filter((path) => isNumbered(path) && !ups.includes(path));
  const isDiesel = others.length === 0 || ups.some((path) => DIESEL_FOLDER.test(path));
  // A numbered file outside the migrations' folders is no script beside one, so this is some other layout.
  const hasOnlyItsFolders = others.every((path) => ups.includes(`${path.split("/")[0]}/up.sql`));
  return ups.length > 0 && isDiesel && hasOnlyItsFolders ? listed(inOrder(ups)) : undefined;
}
