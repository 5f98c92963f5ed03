// Adds the wrapper (src/pod/server) and the file that sless loads.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type ModuleSettings, WRAPPER_MODULE } from "../../pod/protocol/wrapper";
import type { SourceFile } from "../files/folder";
import { pythonFiles, splitEntrypoint } from "../shared/handler";
import { WRAPPERS, type Wrapping } from "../shared/wrapped";

export function wrap(shipped: SourceFile[], { settings: given, formerEntrypoint }: Wrapping): SourceFile[] {
  const { uploadId, tokenHash = "", app } = given;
  const { file, name } = app as ModuleSettings;
  const settings = [file, name, uploadId, tokenHash].map((text) => JSON.stringify(text));
  const entry = `import os, sys
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
import _sless_wrapper
handle = _sless_wrapper.start(${settings.join(", ")})
`;
  return [
    ...(formerEntrypoint ? bridge(shipped, formerEntrypoint) : shipped),
    { path: `${WRAPPER_MODULE}.py`, bytes: Buffer.from(entry) },
    { path: "_sless_wrapper.py", bytes: readFileSync(join(WRAPPERS, "python.py")) },
  ];
}

/** Ends the former module with lines that put the wrapper under the former name, unless the wrapper is what loads it. */
function bridge(files: SourceFile[], formerEntrypoint: string): SourceFile[] {
  const { module, name } = splitEntrypoint(formerEntrypoint);
  const ending = Buffer.from(`

# Added by pulumi-sless.
if "_sless_wrapper" not in __import__("sys").modules:
    globals()[${JSON.stringify(name)}] = __import__("${WRAPPER_MODULE}").handle
`);
  const former = files.find(({ path }) => pythonFiles(module).includes(path));
  if (former)
    return files.map((file) => (file === former ? { ...file, bytes: Buffer.concat([file.bytes, ending]) } : file));
  return [...files, { path: `${module.replaceAll(".", "/")}.py`, bytes: ending }];
}
