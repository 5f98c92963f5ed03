import { readFiles } from "../files/folder";
import type { Build, BuildRequest } from "../shared/builder";
import type { Project } from "../shared/project";
import { packUnwrapped } from "../shared/unwrapped";
import { packWrapped } from "../shared/wrapped";
import { forwarderTo } from "./forwarder";
import { withRequirements } from "./requirements";
import { wrap } from "./wrap";

export function build(project: Project, request: BuildRequest): Build | Promise<Build> {
  const contents = withRequirements(project.folder, readFiles(project.folder));
  if (request.wrapper === false) return packUnwrapped(project, contents, request, forwarderTo(project.handler));
  return packWrapped(project, contents, request, (wrapping) => wrap(contents.shipped, wrapping));
}
