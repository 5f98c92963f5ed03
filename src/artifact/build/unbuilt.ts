// Code that starts in the product of a build would go up as it was last built, whatever has been edited since.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { SourceError } from "../files/error";
import type { Folder } from "../files/folder";
import { Gitignores } from "../files/gitignore";
import type { Start } from "../start";
import { firstCallOf, startFilesOf } from "../start/check";
import { hasScript, readPackage } from "../start/scripts";

/** The files from which a command starts, as far as that is plain to see. */
export function filesOfStart(start: Start): string[] {
  const call = start.isStraight ? firstCallOf(start) : undefined;
  if (call?.program === "next" && call.args[0] === "start") return [".next/BUILD_ID"];
  return call ? startFilesOf(call).paths.map((path) => posix.normalize(path)) : [];
}

/** For a function with no `build`. `candidates` are the files in which its code may start. */
export function refuseIfUnbuilt(
  folder: Folder,
  candidates: string[],
  { mayBeMissing }: { mayBeMissing: boolean },
): void {
  const inside = candidates.filter((path) => !/^(\/|\.\.\/|node_modules\/)/.test(path));
  const present = inside.filter((path) => existsSync(join(folder.root, path)));
  const uploaded = folder.files.some(({ path }) => path === "package.json");
  const files = present.length === 0 && mayBeMissing ? inside.slice(0, 1) : present;
  if (!uploaded || files.length === 0 || !hasBuildScript(folder)) return;

  const git = new Gitignores();
  const ignoredPartOf = (file: string): string | undefined => {
    const steps = file.split("/").map((_, at, all) => all.slice(0, at + 1).join("/"));
    const isIgnored = (path: string) =>
      git.matching(join(folder.root, path), path !== file).at(-1)?.bringsBack === false;
    return steps.some(isIgnored) ? (steps.slice(0, -1).find(isIgnored) ?? steps.at(-2) ?? file) : undefined;
  };
  const outputs = files.map(ignoredPartOf);
  // A folder that is itself ignored is some build's product as a whole.
  if (outputs.includes(undefined) || ignoredPartOf("package.json")) return;
  throw new SourceError(
    "build",
    `"${folder.shown}" starts in ${files[0]}, which git ignores and its "build" script probably makes, so what goes up ` +
      `may be older than the sources. Add this line to the function:\n` +
      `  build: { command: "npm run build", output: ${JSON.stringify(outputs[0])} },\n` +
      `If an earlier step of your pipeline builds it, add build: false.`,
  );
}

function hasBuildScript(folder: Folder): boolean {
  try {
    return hasScript(readPackage(folder), "build");
  } catch {
    // Whatever needs that file reports it.
    return false;
  }
}
