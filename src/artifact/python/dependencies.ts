// Decides what the platform's build installs: what a lock says, or else what the folder lists.
import { join } from "node:path";
import { listSome } from "../../pod/protocol/messages";
import { refuseAll } from "../files/error";
import type { Folder, SourceFile } from "../files/folder";
import type { BuildRequest } from "../shared/builder";
import { linesOf, packageOf, pinOf, PYPROJECT, REQUIREMENTS } from "./syntax/lines";
import { readLocked, refuseDisagreement } from "./locks";
import { findLock } from "./locks/find";
import { type OwnPackages, ownPackages } from "./packages";
import { pathsOutside, requirementsFromManifest } from "./requirements";

/** The first that the folder has is its list. */
const LISTS = [REQUIREMENTS, "requirements/production.txt", "requirements/prod.txt"];
const DEVELOPMENT_LIST = /^(requirements[-_./](dev|development|local)|dev[-_]requirements)\.txt$/;

export interface Dependencies {
  /** The text of the zip's requirements.txt, unless the folder's own serves. */
  written?: string;
  /** All that is installed, with includes followed. */
  lines: string[];
  own: OwnPackages;
  /** The path of the lock that they come from. */
  lock?: string;
  /** The lock and its manifests, which may be outside the folder. */
  paths: string[];
  warnings: string[];
}

const textOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

export async function readDependencies(
  folder: Folder,
  files: SourceFile[],
  request: BuildRequest,
): Promise<Dependencies> {
  const byPath = new Map(files.map(({ path, bytes }) => [path, bytes]));
  const list = LISTS.find((path) => byPath.has(path));
  const listed = list ? linesOf(byPath, list) : [];
  const lock = findLock(folder, list !== undefined || byPath.has(PYPROJECT) || byPath.has("Pipfile"));
  const withDevelopment = request.task === "migrations";
  const locked = lock && (await readLocked(lock, withDevelopment, request.cache));
  const own = ownPackages(folder, files, locked?.local ?? [], request.programDir);

  if (locked) {
    const lines = [...locked.lines, ...own.lines];
    if (list) refuseDisagreement(lock, [...lines, ...own.pins], `${folder.shown}/${list}`, listed);
    return { written: textOf(lines), lines, own, lock: join(lock.root, lock.name), paths: lock.paths, warnings: [] };
  }
  const further = withDevelopment ? [...byPath.keys()].filter((path) => DEVELOPMENT_LIST.test(path)) : [];
  for (const one of [list ?? [], further].flat()) refuseAll(pathsOutside(folder, byPath, one));
  const main = list ? listed : requirementsFromManifest(folder, byPath, withDevelopment);
  const lines = [...main, ...further.flatMap((path) => linesOf(byPath, path))];
  if (list === REQUIREMENTS) {
    // Those files often include this one, so they cannot be included in it.
    const written = further.length > 0 ? textOf([...new Set(lines)]) : undefined;
    return { written, lines, own, paths: [], warnings: floating(lines) };
  }
  const included = [...(list ? [`-r ${list}`] : main), ...further.map((path) => `-r ${path}`)];
  return { written: textOf(included) || undefined, lines, own, paths: [], warnings: floating(lines) };
}

function floating(lines: string[]): string[] {
  const pinned = new Set(lines.filter(pinOf).map(packageOf));
  const names = [...new Set(lines.map(packageOf))].filter((name) => name && !pinned.has(name));
  if (names.length === 0) return [];
  return [
    `versions float: each build installs the newest ${listSome(names, 5)} that it may. To deploy what you tested, add a ` +
      "uv.lock or a poetry.lock, or pin every package in requirements.txt.",
  ];
}
