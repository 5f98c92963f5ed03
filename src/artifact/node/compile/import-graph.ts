import { basename, isAbsolute, resolve } from "node:path";
import type { Metafile } from "esbuild";
import type { SourceFile } from "../../files/folder";
import { fileOfInput } from "../../files/left-out";
import { pathIn } from "../../files/pattern";

/**
 * Names each module by its place in the import graph, as "/<entry>/<number>/<file name>><numbers of its imports>".
 * A path would not do: that of a linked package depends on where the checkout is.
 */
export function importGraph(
  metafile: Metafile,
  root: string,
  entry: string,
  loaded: Map<string, Uint8Array>,
): SourceFile[] {
  const numbers = new Map<string, number>();
  const visit = (input: string): void => {
    if (numbers.has(input)) return;
    numbers.set(input, numbers.size);
    importsOf(input).forEach(visit);
  };
  const importsOf = (input: string): string[] =>
    (metafile.inputs[input]?.imports ?? []).filter(({ external }) => !external).map(({ path }) => path);
  visit(Object.values(metafile.outputs)[0]!.entryPoint!);
  // No import leads to the files that a pattern matched, as in require(`./texts/${language}.json`).
  const fromRoot = (input: string): string => (isAbsolute(input) ? pathIn(root, input) : input);
  const matched = Object.keys(metafile.inputs).filter((input) => !numbers.has(input));
  matched.sort((a, b) => (fromRoot(a) < fromRoot(b) ? -1 : 1)).forEach(visit);

  return [...numbers].map(([input, number]) => {
    const file = fileOfInput(input);
    const edges = importsOf(input).map((path) => numbers.get(path));
    return {
      path: `/${entry}/${number}/${basename(file)}>${edges.join(",")}`,
      bytes: loaded.get(resolve(root, file)) ?? new Uint8Array(),
    };
  });
}
