// Turns a lock into lines with which a plain `pip install -r` gives its versions.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { listSome } from "../../../pod/protocol/messages";
import { SourceError } from "../../files/error";
import { packageOf, pinOf } from "../syntax/lines";
import type { Lock } from "./find";
import { exportPoetry } from "./poetry";
import { exportUv } from "./uv";

export interface Locked {
  lines: string[];
  /** Folders and archives of this machine, which pip cannot fetch. `rest` is an archive's marker and hashes. */
  local: { path: string; rest: string }[];
}

const LOCAL = /^(?:-e\s+)?(?:[^\s@]+\s*@\s*)?((?:file:|[./]).*?)(\s*;.*|\s+--hash.*)?$/;

export async function readLocked(
  lock: Lock,
  withDevelopment: boolean,
  cache = new Map<string, unknown>(),
): Promise<Locked> {
  const key = JSON.stringify([lock.root, lock.member, lock.digest, withDevelopment]);
  if (!cache.has(key)) cache.set(key, (lock.name === "uv.lock" ? exportUv : exportPoetry)(lock, withDevelopment));
  const exported = await (cache.get(key) as Promise<string[]>).catch((error: unknown) => {
    throw error instanceof SourceError ? new SourceError(error.property, error.message, lock.paths) : error;
  });

  // With two indexes pip takes a version from either, so only its hash keeps a stranger's package of that name out.
  // Otherwise they are dropped: one hash makes pip demand one for everything, and a git commit has none.
  const needsHashes = exported.some((line) => line.startsWith("--extra-index-url"));
  const lines = exported.map((line) => (needsHashes ? line : line.replace(/\s*--hash=\S+/g, "")));
  const unhashed =
    needsHashes && lines.find((line) => packageOf(line) && !LOCAL.test(line) && !line.includes("--hash"));
  if (unhashed) {
    throw new SourceError(
      "sourceDir",
      `"${lock.shown}" uses several indexes, which pip can tell apart only by hashes, and has none for ` +
        `${packageOf(unhashed)}. Depend on a wheel of it.`,
    );
  }
  const local = lines.flatMap((line) => {
    const [, path, rest = ""] = LOCAL.exec(line) ?? [];
    return path ? { path: path.startsWith("file://") ? fileURLToPath(path) : resolve(lock.root, path), rest } : [];
  });
  return { lines: lines.filter((line) => !LOCAL.test(line)), local };
}

/** A requirements file beside a lock may be its export, or a list of the same packages. It must say nothing else. */
export function refuseDisagreement(lock: Lock, locked: string[], shownFile: string, own: string[]): void {
  const withoutZeros = (version?: string): string | undefined => version?.replace(/(\.0)+$/, "");
  const faults = own.flatMap((line) => {
    const [name, pin] = [packageOf(line), pinOf(line)];
    const pins = locked.filter((one) => packageOf(one) === name).map(pinOf);
    if (!name || pins.some((one) => !pin || withoutZeros(one) === withoutZeros(pin))) return [];
    return pins.length > 0 ? `${name} ${pin} (locked at ${pins.join(" or ")})` : `${name} (not locked for production)`;
  });
  if (faults.length === 0) return;
  throw new SourceError(
    "sourceDir",
    `"${shownFile}" disagrees with "${lock.shown}": it has ${listSome(faults)}. Remove the one that is out of date. ` +
      "The lock is enough, and needs no export.",
    lock.paths,
  );
}
