import { readFiles } from "../files/folder";
import type { Build, BuildRequest } from "../shared/builder";
import type { Project } from "../shared/project";
import { packWrapped } from "../shared/wrapped";
import { withRequirements } from "./requirements";
import { wrap } from "./wrap";

export function build(project: Project, request: BuildRequest): Promise<Build> {
  const contents = withRequirements(project.folder, readFiles(project.folder));
  return packWrapped(project, contents, request, (wrapping) => wrap(contents.shipped, wrapping));
}
