// `wrapper: false`: sless loads the user's own handler, and gives it the platform's own event.
import { WRAPPER_ENTRYPOINT } from "../../pod/protocol/wrapper";
import type { SourceFile } from "../files/folder";
import type { Build, BuildRequest } from "./builder";
import { type Contents, packProject, type Project } from "./project";

/**
 * A function that has the wrapper loses it in two steps: an upload in which the wrapper's entrypoint leads to the handler
 * too, and then the change of entrypoint. `forwarder` is the file that does that, and only that upload has it.
 */
export function packUnwrapped(
  project: Project,
  contents: Contents,
  { formerEntrypoint }: BuildRequest,
  forwarder: SourceFile,
): Build {
  const isLeaving =
    formerEntrypoint === WRAPPER_ENTRYPOINT && !contents.shipped.some(({ path }) => path === forwarder.path);
  const shipped = isLeaving ? [...contents.shipped, forwarder] : contents.shipped;
  return { ...packProject(project, { ...contents, shipped }), settings: { wrapper: false } };
}
