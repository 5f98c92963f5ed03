// A function that does not have the wrapper yet, such as an adopted one, has its handler as its entrypoint. It gets the
// wrapper's in two steps: an upload in which both lead to the wrapper, and then the change. Only that upload has what
// this file does, and the function's next build has the user's files as they are.
import { posix } from "node:path";
import type { SourceFile } from "../files/folder";

export interface Shipment {
  shipped: SourceFile[];
  /** The shipped file that holds the handler. A `command` has none. */
  module?: string;
  /** The shipped file that must be loaded first, for the code to load. */
  loader?: string;
}

const JAVASCRIPT = /\.[cm]?js$/;
const RELATIVE_IMPORT = /(?<=\b(?:require\s*\(|import\s*\(?|from)\s*(["'`]))\.\.?(?:\/[^"'`\n]*)?(?=\1)/g;

const beside = (path: string, name: string): string => posix.join(posix.dirname(path), name);

/** Frees the path that Node loads for the former entrypoint: an ES module's exports cannot be replaced in place. */
export function moveAside(shipment: Shipment, place: string): Shipment {
  if (!shipment.shipped.some(({ path }) => path === place)) return shipment;
  const moved = place.replace(/js$/, "unwrapped.js");
  const shipped = shipment.shipped.map((original) => {
    const file = redirectImports(original, place, moved);
    if (file.path !== place) return file;
    // With this line, stack traces name the file as the user knows it.
    const isNamed = /\/\/# source(Mapping)?URL=/.test(Buffer.from(file.bytes).toString());
    const ending = Buffer.from(isNamed ? "" : `\n//# sourceURL=${encodeURI(place)}\n`);
    return { ...file, path: moved, bytes: Buffer.concat([file.bytes, ending]) };
  });
  return { shipped, module: shipment.module === place ? moved : shipment.module };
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
