// A function that was adopted, or deployed by an earlier release, has its handler as its entrypoint. It gets the
// wrapper's in two steps: an upload in which both lead to the wrapper, and then the change. Only that upload has what
// this file does, and the function's next build has the user's files as they are.
import { posix } from "node:path";
import { WRAPPER_MODULE } from "../pod/protocol/wrapper";
import { pythonFiles, splitEntrypoint } from "./entry";
import type { SourceFile } from "./files/folder";
import type { Prepared } from "./prepared";

const JAVASCRIPT = /\.[cm]?js$/;
const RELATIVE_IMPORT = /(?<=\b(?:require\s*\(|import\s*\(?|from)\s*(["'`]))\.\.?(?:\/[^"'`\n]*)?(?=\1)/g;

const beside = (path: string, name: string): string => posix.join(posix.dirname(path), name);

/** Ends the former module with lines that put the wrapper under the former name, unless the wrapper is what loads it. */
export function bridgePython(files: SourceFile[], formerEntrypoint: string): SourceFile[] {
  const { module, name } = splitEntrypoint(formerEntrypoint);
  const ending = `

# Added by pulumi-sless.
if "_sless_wrapper" not in __import__("sys").modules:
    globals()[${JSON.stringify(name)}] = __import__("${WRAPPER_MODULE}").handle
`;
  const former = files.find(({ path }) => pythonFiles(module).includes(path));
  if (former) return files.map((file) => (file === former ? appended(file, ending) : file));
  return [...files, { path: `${module.replaceAll(".", "/")}.py`, bytes: Buffer.from(ending) }];
}

/** Frees the path that Node loads for the former entrypoint: an ES module's exports cannot be replaced in place. */
export function vacate(prepared: Prepared, place: string): Prepared {
  if (!prepared.shipped.some(({ path }) => path === place)) return prepared;
  const moved = place.replace(/js$/, "unwrapped.js");
  const shipped = prepared.shipped.map((original) => {
    const file = redirectImports(original, place, moved);
    if (file.path !== place) return file;
    // With this line, stack traces name the file as the user knows it.
    const isNamed = /\/\/# source(Mapping)?URL=/.test(Buffer.from(file.bytes).toString());
    return { ...appended(file, isNamed ? "" : `\n//# sourceURL=${encodeURI(place)}\n`), path: moved };
  });
  return { ...prepared, shipped, module: prepared.module === place ? moved : prepared.module };
}

/** A file that imports the handler's, say for its pool, must get the user's module and not the wrapper. */
function redirectImports(file: SourceFile, from: string, to: string): SourceFile {
  if (!JAVASCRIPT.test(file.path)) return file;
  // Latin-1 gives every byte back as it was.
  const text = Buffer.from(file.bytes).toString("latin1");
  const redirected = text.replace(RELATIVE_IMPORT, (specifier) => {
    const target = beside(file.path, Buffer.from(specifier, "latin1").toString());
    if (![target, `${target}.js`, posix.join(target, "index.js")].includes(from)) return specifier;
    return Buffer.from(`./${posix.relative(posix.dirname(`/${file.path}`), `/${to}`)}`).toString("latin1");
  });
  return redirected === text ? file : { ...file, bytes: Buffer.from(redirected, "latin1") };
}

function appended(file: SourceFile, text: string): SourceFile {
  return { ...file, bytes: Buffer.concat([file.bytes, Buffer.from(text)]) };
}
