// Adds the wrapper (src/pod/server/python) and the file that sless loads.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import type { Task } from "../../pod/protocol/command";
import { WRAPPER_MODULE } from "../../pod/protocol/wrapper";
import type { SourceFile } from "../files/folder";
import { pythonFiles, splitEntrypoint } from "../shared/handler";
import { WRAPPERS, type Wrapping } from "../shared/wrapped";
import { withGateway } from "./gateway";

const PACKAGE = "_sless_wrapper";
const TASK = "_sless_task.py";

/** `importPaths` are further folders of the zip that hold modules. */
export function wrap(
  shipped: SourceFile[],
  { settings: given, formerEntrypoint, task }: Wrapping,
  importPaths: string[],
): SourceFile[] {
  const settings = task ? { ...given, app: { file: TASK, name: "handle" } } : given;
  const entry = `import os, sys
root = os.path.dirname(os.path.abspath(__file__))
sys.path += [root, *(os.path.join(root, folder) for folder in ${JSON.stringify(importPaths)})]
from ${PACKAGE}.entry import start
handle = start(${JSON.stringify(JSON.stringify(settings))})
`;
  return [
    ...withGateway(formerEntrypoint ? bridge(shipped, formerEntrypoint) : shipped, task?.kind),
    ...(task ? [handlerOf(task)] : []),
    { path: `${WRAPPER_MODULE}.py`, bytes: Buffer.from(entry) },
    ...wrapperFiles(),
  ];
}

function handlerOf(task: Task): SourceFile {
  const text = `from ${PACKAGE}.task.handler import handler_for
handle = handler_for(${JSON.stringify(JSON.stringify(task))})
`;
  return { path: TASK, bytes: Buffer.from(text) };
}

function wrapperFiles(): SourceFile[] {
  const folder = join(WRAPPERS, "python");
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".py"))
    .map((path) => ({ path: `${PACKAGE}/${path.replaceAll(sep, "/")}`, bytes: readFileSync(join(folder, path)) }));
}

/** Ends the former module with lines that put the wrapper under the former name, unless the wrapper is what loads it. */
function bridge(files: SourceFile[], formerEntrypoint: string): SourceFile[] {
  const { module, name } = splitEntrypoint(formerEntrypoint);
  const ending = Buffer.from(`

# Added by pulumi-sless.
if "PULUMI_SLESS_WRAPPED" not in __import__("os").environ:
    globals()[${JSON.stringify(name)}] = __import__("${WRAPPER_MODULE}").handle
`);
  const former = files.find(({ path }) => pythonFiles(module).includes(path));
  if (former)
    return files.map((file) => (file === former ? { ...file, bytes: Buffer.concat([file.bytes, ending]) } : file));
  return [...files, { path: `${module.replaceAll(".", "/")}.py`, bytes: ending }];
}
