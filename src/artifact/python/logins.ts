// The console shows an upload with no login, so the login of a package index must not be in it.
import { join } from "node:path";
import { patternFor } from "../../pod/protocol/messages";
import { SourceError } from "../files/error";
import type { Folder, SourceFile } from "../files/folder";
import { IGNORE_FILE } from "../files/slessignore";

const NAMES_INDEXES =
  /(^|\/)((pyproject|uv|poetry)\.toml|(uv|poetry|pdm)\.lock|Pipfile(\.lock)?)$|(requirements|constraints).*\.(txt|in)$/;
/** A password, or a token in the user's place, that is written out and not taken from a variable as in ${TOKEN}. */
const LOGIN = /https?:\/\/(?:[^\s/:@]*:[^\s/@$<{][^\s/@]*|[\w-]{20,}:?)@([^\s/"']+)/;

const hostWithLogin = (text: string): string | undefined => LOGIN.exec(text.replaceAll("\0", ""))?.[1];

/** `lines` are what the build is to install, wherever they were written. */
export function refuseLogins(folder: Folder, shipped: SourceFile[], lines: string[]): void {
  const advice =
    "which would be in the upload, and the platform's console shows that to anyone. Keep the login out of the URL. " +
    "The platform's build cannot log in, so put a private package's wheel in the folder, and depend on that file.";
  const allowed = new Set<string>();
  for (const { path, bytes } of shipped.filter((file) => NAMES_INDEXES.test(file.path))) {
    const host = hostWithLogin(Buffer.from(bytes).toString());
    if (host && folder.rules.of(join(folder.root, path), false).isNamed) allowed.add(host);
    else if (host) {
      const way = `If anyone may have it, add "!${patternFor(path)}" to "${join(folder.shown, IGNORE_FILE)}".`;
      throw new SourceError("sourceDir", `"${folder.shown}/${path}" has a login for ${host}, ${advice} ${way}`);
    }
  }
  const host = lines.map(hostWithLogin).find((one) => one && !allowed.has(one));
  if (host)
    throw new SourceError("sourceDir", `The dependencies of "${folder.shown}" have a login for ${host}, ${advice}`);
}
