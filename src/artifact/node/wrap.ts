// Adds the wrapper (src/pod/server) and the file that sless loads.
import { posix } from "node:path";
import { build } from "esbuild";
import { parseJson } from "../../base/http/send";
import { once } from "../../base/remember";
import type { Task } from "../../pod/protocol/command";
import { WRAPPER_MODULE, type WrapperSettings } from "../../pod/protocol/wrapper";
import type { SourceFile } from "../files/folder";
import { splitEntrypoint } from "../shared/handler";
import { readRunner } from "../shared/runner";
import { FOR_POD, WRAPPERS, type Wrapping } from "../shared/wrapped";
import { moveAside, type Shipment } from "./bridge";

const NODE_WRAPPER = "_sless_wrapper.cjs";
const [TASK, TASK_RUNNER] = ["_sless_task.cjs", "_sless_command.cjs"];

export async function wrap(shipment: Shipment, wrapping: Wrapping): Promise<SourceFile[]> {
  const former = wrapping.formerEntrypoint ? splitEntrypoint(wrapping.formerEntrypoint) : undefined;
  const { shipped, module } = former ? moveAside(shipment, `${former.module}.js`) : shipment;
  const file = shipped.find(({ path }) => path === module);
  const loaded = file && { file: file.path, hasSourceMap: Buffer.from(file.bytes).includes("//# sourceMappingURL=") };
  const app = wrapping.task ? { file: TASK, shownFile: TASK, name: "handle" } : { ...wrapping.settings.app, ...loaded };
  const settings: WrapperSettings = { ...wrapping.settings, app };

  const entryAt = (path: string, exported: string): SourceFile => {
    const reach = (to: string): string => JSON.stringify(`./${posix.relative(posix.dirname(`/${path}`), `/${to}`)}`);
    const [wrapper, loader] = [reach(NODE_WRAPPER), shipment.loader && reach(shipment.loader)];
    const call = `wrapper.wrap(${JSON.stringify(settings)})`;
    const text = isInEsPackage(path, shipped)
      ? `${loader ? `import ${loader};\n` : ""}import wrapper from ${wrapper};\nconst wrapped = ${call};\nexport { wrapped as ${exported} };\n`
      : `${loader ? `require(${loader});\n` : ""}const wrapper = require(${wrapper});\nexports.${exported} = ${call};\n`;
    return { path, bytes: Buffer.from(text) };
  };
  return [
    ...shipped,
    ...(former ? [entryAt(`${former.module}.js`, former.name)] : []),
    ...(wrapping.task ? handlerOf(wrapping.task) : []),
    entryAt(`${WRAPPER_MODULE}.js`, "handle"),
    { path: NODE_WRAPPER, bytes: await nodeWrapper() },
  ];
}

function handlerOf(task: Task): SourceFile[] {
  const text = `exports.handle = require("./${TASK_RUNNER}").handlerFor(${JSON.stringify(task)});\n`;
  return [
    { path: TASK, bytes: Buffer.from(text) },
    { path: TASK_RUNNER, bytes: readRunner("command") },
  ];
}

const nodeWrapper = once(async (): Promise<Uint8Array> => {
  const { outputFiles } = await build({ ...FOR_POD, absWorkingDir: WRAPPERS, entryPoints: ["./node/index.ts"] });
  return outputFiles[0]!.contents;
});

/** As Node decides it: by the nearest package.json. */
function isInEsPackage(path: string, files: SourceFile[]): boolean {
  const manifest = files.find((file) => file.path === posix.join(posix.dirname(path), "package.json"));
  if (!manifest) return path.includes("/") && isInEsPackage(posix.dirname(path), files);
  // The build reports one that is not JSON.
  return (parseJson(new TextDecoder().decode(manifest.bytes)) as { type?: string } | undefined)?.type === "module";
}
