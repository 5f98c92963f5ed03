import { WRAPPER_MODULE } from "../../pod/protocol/wrapper";
import type { SourceFile } from "../files/folder";
import { type Handler, splitEntrypoint } from "../shared/handler";

/** Stands in the wrapper's place, and leads straight to the handler. */
export function forwarderTo({ file, entrypoint }: Handler): SourceFile {
  const module = file!.replace(/(\/__init__)?\.py$/, "").replaceAll("/", ".");
  const text = `import importlib, os, sys
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
handle = getattr(importlib.import_module(${JSON.stringify(module)}), ${JSON.stringify(splitEntrypoint(entrypoint).name)})
`;
  return { path: `${WRAPPER_MODULE}.py`, bytes: Buffer.from(text) };
}
