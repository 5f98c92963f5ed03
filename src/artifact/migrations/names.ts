// The order of numbered files.

import { compareVersions, versionOf } from "../../pod/protocol/migrations/versions";

const COMPACT_DATE = /^(20\d{6})(\d*)((?:[._T-]\d+)*)/;
const SEPARATED_DATE = /^(20\d\d)[._-](\d\d?)[._-](\d\d?)(?!\d)((?:[._T-]\d+)*)/;
/** Seconds or milliseconds since 1970, as golang-migrate and node-pg-migrate write. */
const UNIX_TIME = /^(1\d{9})(\d{3})?(?!\d)/;

export const isNumbered = (name: string): boolean => versionOf(name).length > 0;

export const byName = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/**
 * By number, with the dates among them in time order. As numbers, 2018-01-05 would come before 20170301120000.
 * The dates only trade places with each other, so 000_setup stays first and 99999999999999_grants last.
 */
export function inOrder(paths: string[]): string[] {
  const numbered = paths.toSorted(byNumber);
  const times = new Map(numbered.map((path) => [path, timeOf(path)]));
  const dated = numbered.filter((path) => times.get(path));
  dated.sort((a, b) => compareVersions(times.get(a)!, times.get(b)!));
  return numbered.map((path) => (times.get(path) ? dated.shift()! : path));
}

/** Folder by folder: by the numbers that a name starts with (9 before 10, V1 before V1.1), then by the name. */
function byNumber(a: string, b: string): number {
  const [left, right] = [a.split("/"), b.split("/")];
  const parting = left.findIndex((name, index) => name !== right[index]);
  const [first = "", second = ""] = [left[parting], right[parting]];
  return compareVersions(versionOf(first), versionOf(second)) || byName(first, second);
}

/** The day as YYYYMMDD, the time of day as hhmmss, and any numbers after those. */
function timeOf(name: string): bigint[] | undefined {
  const [, seconds, milliseconds = ""] = UNIX_TIME.exec(name) ?? [];
  if (seconds) return timeOf(new Date(Number(seconds) * 1000).toISOString().replace(/\D|000Z/g, "") + milliseconds);

  const [, year, month = "", day = "", after = ""] = SEPARATED_DATE.exec(name) ?? [];
  const compact = year ? year + month.padStart(2, "0") + day.padStart(2, "0") + after : name;
  const [, date, attached = "", separated = ""] = COMPACT_DATE.exec(compact) ?? [];
  if (!date) return undefined;

  const [clock = "", ...rest] = `${attached} ${separated}`.match(/\d+/g) ?? [];
  // Four digits are hours and minutes. Fewer are more likely a counter within the day.
  const time = clock.length === 4 ? `${clock}00` : clock.slice(0, 6);
  return [date, time, clock.slice(6), ...rest].map(BigInt);
}

/** Unlike `VERSION`, it leaves out digits that begin a word, as in 002_2fa.sql. */
const WHOLE_NUMBER = /^[vb]?(\d+(?:[._T-]\d+(?![a-z\d]))*)/i;
const DAY = /^20(\d{6}|\d\d[._-]\d\d?[._-]\d\d?)$/;

/** The last part of a path that starts with a number, and the folders before it. */
function splitAtNumber(path: string): { folder: string; number: string } {
  const parts = path.split("/");
  const at = parts.findLastIndex((part) => WHOLE_NUMBER.test(part));
  return { folder: parts.slice(0, at).join("/"), number: WHOLE_NUMBER.exec(parts[at] ?? "")?.[1] ?? "" };
}

/** Whether its number is a date with no time, which unrelated migrations often share. */
export const isNumberedByDay = (path: string): boolean => DAY.test(splitAtNumber(path).number);

/** Returns a way to find the other `paths` that have a file's number, in its folder. */
export function groupByNumber(paths: string[]): (path: string) => string[] {
  const keyOf = (path: string): string => {
    const { folder, number } = splitAtNumber(path);
    // B5 stands for all files up to V5, and is no second V5.
    const series = /(^|\/)B\d[^/]*$/.test(path) ? "B" : "";
    return `${folder}/${series}${number.match(/\d+/g)?.map(BigInt).join(".")}`;
  };
  const groups = new Map<string, string[]>();
  for (const path of paths) groups.set(keyOf(path), [...(groups.get(keyOf(path)) ?? []), path]);
  return (path) => groups.get(keyOf(path))?.filter((other) => other !== path) ?? [];
}

/** The words of a name or a path, in lower case, without its numbers and ".sql". */
export function wordsOf(path: string): string[] {
  const parts = path.split("/").map((part) => part.replace(WHOLE_NUMBER, "").replace(/\.sql$/i, ""));
  const spaced = parts.join(" ").replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
  return spaced.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
}
