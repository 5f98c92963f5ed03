// What the builders that add a wrapper (src/pod/server) share.
import { randomBytes } from "node:crypto";
import { dirname, join } from "node:path";
import { sha256 } from "../../base/sha256";
import type { Task } from "../../pod/protocol/command";
import type { WrapperSettings } from "../../pod/protocol/wrapper";
import { prepareZip } from "../files/archive";
import { SourceError } from "../files/error";
import type { SourceFile } from "../files/folder";
import { checkStart } from "../start/check";
import type { Build, BuildRequest } from "./builder";
import { splitEntrypoint } from "./handler";
import { type Contents, packProject, type Project } from "./project";

export const WRAPPERS = join(dirname(require.resolve("pulumi-sless/package.json")), "src/pod/server");

/** How esbuild bundles a part of src/pod. */
export const FOR_POD = {
  bundle: true,
  platform: "node",
  target: "node20",
  // Not the tsconfig.json of whichever project this package is installed in.
  tsconfigRaw: { compilerOptions: { strict: true } },
  write: false,
} as const;

export interface Wrapping {
  settings: WrapperSettings;
  /** An entrypoint that sless still has for this function, and that must lead to the wrapper too. */
  formerEntrypoint?: string;
  /** The app is then a handler of ours, which runs this. */
  task?: Task;
}

/** `wrap` gives the shipped files with the wrapper and the file that sless loads. No hash covers those two. */
export async function packWrapped(
  project: Project,
  contents: Contents,
  { token, wrapperKey, formerEntrypoint }: BuildRequest,
  wrap: (wrapping: Wrapping) => SourceFile[] | Promise<SourceFile[]>,
): Promise<Build> {
  const { folder, handler } = project;
  const uploadId = randomBytes(6).toString("hex");
  const tokenHash = token && sha256(token);
  const keyHash = wrapperKey && sha256(wrapperKey);
  const { start, file, entrypoint } = handler;
  if (start) checkStart(folder, start, handler.runtime);
  if (start && formerEntrypoint) refuseIfBridgeIsInTheWay(project, formerEntrypoint);
  const app = start
    ? { command: start.command }
    : { file: file!, shownFile: file!, name: splitEntrypoint(entrypoint).name };
  const task = start?.task && { kind: start.task, command: start.command };
  const wrapped = await wrap({ settings: { uploadId, tokenHash, keyHash, app }, formerEntrypoint, task });

  const paths = new Set<string>();
  for (const { path } of wrapped) {
    if (paths.has(path))
      throw new SourceError("sourceDir", `The upload needs the name "${path}". Rename or exclude that file.`);
    paths.add(path);
  }
  const zip = (): Uint8Array => prepareZip(wrapped, folder.shown)();
  const build: Build = { ...packProject(project, contents), traits: { hasWrapper: true }, uploadId, zip };
  if (task) {
    const ofMigrations = task.kind === "migrations" && { needsRunKey: true as const };
    return { ...build, settings: task, traits: { ...build.traits, runsToEnd: true, ...ofMigrations } };
  }
  return start ? { ...build, settings: app, traits: { ...build.traits, hasCommand: true } } : build;
}

/** The file of the former entrypoint is made to load the wrapper. A server that loaded it would start a second one. */
function refuseIfBridgeIsInTheWay({ folder, handler }: Project, formerEntrypoint: string): void {
  const { module } = splitEntrypoint(formerEntrypoint);
  const places = handler.language!.files(module);
  const taken = folder.files.find(({ path }) => places.includes(path) || path.startsWith(`${module}/`));
  if (!taken) return;
  throw new SourceError(
    "command",
    `The function runs "${formerEntrypoint}" now. To go on answering while it moves to a command, it needs the name ` +
      `"${module}", which ${taken.path} has. Rename or exclude that; or run \`up\` once with a handler and the wrapper, and then set command.`,
  );
}
