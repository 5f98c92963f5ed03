import { readFiles } from "../files/folder";
import type { Build } from "../shared/builder";
import { packProject, type Project } from "../shared/project";

/** The folder goes up as it is, with no wrapper. */
export function build(project: Project): Build {
  const files = readFiles(project.folder);
  return packProject(project, { shipped: files, hashed: files });
}
