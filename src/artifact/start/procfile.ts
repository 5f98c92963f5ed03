import { SourceError } from "../files/error";
import { type Folder, readText } from "../files/folder";

export interface Procfile {
  web: string;
  /** The names of its other lines, such as "release" and "worker". */
  others: string[];
}

/** Undefined unless the folder has a Procfile with a `web` line. */
export function readProcfile(folder: Folder): Procfile | undefined {
  const lines = [...(readText(folder, "Procfile") ?? "").matchAll(/^[ \t]*([\w-]+)[ \t]*:(.*)/gm)];
  const isWeb = ([, name]: RegExpExecArray): boolean => name!.toLowerCase() === "web";
  const [web, ...more] = lines.filter(isWeb).map(([, , command]) => command!.trim());
  if (web === undefined) return undefined;
  const shown = `"${folder.shown}/Procfile"`;
  if (more.length > 0) throw new SourceError("sourceDir", `${shown} has more than one "web" line. Keep one.`);
  if (/^(#|$)/.test(web)) {
    throw new SourceError(
      "sourceDir",
      `The "web" line of ${shown} is empty. Write the command that starts the server.`,
    );
  }
  return { web, others: lines.filter((line) => !isWeb(line)).map(([, name]) => name!) };
}
