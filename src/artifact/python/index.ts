import { readFileSync } from "node:fs";
import { join } from "node:path";
import { WRAPPER_MODULE } from "../../pod/protocol/wrapper";
import { readFiles, type SourceFile } from "../files/folder";
import type { Build, BuildRequest } from "../shared/builder";
import { pythonFiles, splitEntrypoint } from "../shared/handler";
import type { Project } from "../shared/project";
import { packWrapped, WRAPPERS, type Wrapping } from "../shared/wrapped";
import { withRequirements } from "./requirements";

export function build(project: Project, request: BuildRequest): Promise<Build> {
  const contents = withRequirements(project.folder, readFiles(project.folder));
  return packWrapped(project, contents, request, (wrapping) => wrap(contents.shipped, wrapping));
}

function wrap(
  shipped: SourceFile[],
  { file, name, uploadId, tokenHash = "", formerEntrypoint }: Wrapping,
): SourceFile[] {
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
