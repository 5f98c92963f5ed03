import { WRAPPER_MODULE } from "../../pod/protocol/wrapper";
import type { SourceFile } from "../files/folder";
import { type Handler, splitEntrypoint } from "../shared/handler";

/** Stands in the wrapper's place, and leads straight to the handler. */
export function forwarderTo({ file, entrypoint }: Handler, { isEsPackage }: { isEsPackage: boolean }): SourceFile {
  const [path, name] = [`./${file}`, splitEntrypoint(entrypoint).name].map((text) => JSON.stringify(text));
  const text = isEsPackage
    ? `import * as loaded from ${path};\nexport const handle = loaded[${name}] ?? loaded.default?.[${name}];\n`
    : `exports.handle = require(${path})[${name}];\n`;
  return { path: `${WRAPPER_MODULE}.js`, bytes: Buffer.from(text) };
}
