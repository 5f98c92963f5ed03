// What a git repository says of itself. It is read from its files, since a CI image may have no git, or one that
// refuses a checkout of another user's.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** Ten numbers from stat(2), which come before an entry's object id. */
const STAT_BYTES = 40;
const HAS_MORE_FLAGS = 0x4000;

export const isRepository = (dir: string): boolean => existsSync(join(dir, ".git"));

/** The folder and those above it, up to the top of its checkout if it is in one. */
export function ancestorsInRepository(dir: string): string[] {
  return isRepository(dir) || dirname(dir) === dir ? [dir] : [dir, ...ancestorsInRepository(dirname(dir))];
}

/** As git sets it on macOS and Windows. */
export function ignoresCase(top: string): boolean {
  return /^\s*ignorecase\s*=\s*true/im.test(configOf(gitDirOf(top)));
}

/** What `git ls-files` prints: the paths from `top`, with a submodule as one. */
export function trackedPaths(top: string): string[] {
  const gitDir = gitDirOf(top);
  if (!existsSync(join(gitDir, "index"))) return [];
  const idBytes = /^\s*objectformat\s*=\s*sha256/im.test(configOf(gitDir)) ? 32 : 20;
  const index = readFileSync(join(gitDir, "index"));
  // Under core.splitIndex most entries are in another file, whose id the index holds.
  const shared = readdirSync(gitDir)
    .filter((name) => /^sharedindex\.\w+$/.test(name) && index.includes(name.split(".")[1]!, 0, "hex"))
    .map((name) => readFileSync(join(gitDir, name)));
  return [index, ...shared].flatMap((bytes) => pathsIn(bytes, idBytes)).filter(Boolean);
}

/** Versions 2 to 4 of gitformat-index(5). */
function pathsIn(index: Buffer, idBytes: number): string[] {
  if (index.toString("latin1", 0, 4) !== "DIRC") return [];
  const isCompressed = index.readUInt32BE(4) === 4;
  const paths: string[] = [];
  let name: Buffer = Buffer.alloc(0);
  for (let start = 12, left = index.readUInt32BE(8); left > 0; left--) {
    let at = start + STAT_BYTES + idBytes;
    at += index.readUInt16BE(at) & HAS_MORE_FLAGS ? 4 : 2;
    // Version 4 says how much of the last name's end to drop, and then what follows.
    let dropped = name.length;
    if (isCompressed) {
      dropped = index[at]! & 0x7f;
      while (index[at++]! & 0x80) dropped = ((dropped + 1) << 7) | (index[at]! & 0x7f);
    }
    const end = index.indexOf(0, at);
    name = Buffer.concat([name.subarray(0, name.length - dropped), index.subarray(at, end)]);
    paths.push(name.toString());
    start = isCompressed ? end + 1 : start + ((end - start + 8) & ~7);
  }
  return paths;
}

/** In a work tree or a submodule, .git is a file that says where the folder is. */
function gitDirOf(top: string): string {
  const place = join(top, ".git");
  return statSync(place).isFile() ? resolve(top, textOf(place).replace("gitdir:", "").trim()) : place;
}

function configOf(gitDir: string): string {
  return textOf(resolve(gitDir, textOf(join(gitDir, "commondir")).trim(), "config"));
}

function textOf(file: string): string {
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}
