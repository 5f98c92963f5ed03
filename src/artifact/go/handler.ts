// A handler for sless's own Go runtime, or for a runtime that we do not know. The folder goes up as it is, with no wrapper.
import { SourceError } from "../files/error";
import { readFiles } from "../files/folder";
import type { Build } from "../shared/builder";
import { packProject, type Project } from "../shared/project";
import { goPackageOf } from "../start/go";

const UNVERIFIED =
  "sless's own Go runtime is unverified: how it calls a handler is not known, and nothing here compiles or runs this " +
  "code. A go.mod with a main package that listens on $PORT is compiled and checked.";

export function build(project: Project): Build {
  const { folder, handler } = project;
  const files = readFiles(folder);
  const source = files.find(({ path }) => path === handler.file);
  if (source && !goPackageOf(new TextDecoder().decode(source.bytes))) {
    throw new SourceError(
      "sourceDir",
      `"${folder.shown}/${source.path}" is not Go: it does not start with a package clause, such as "package handler".`,
    );
  }
  const warnings = handler.runtime.startsWith("go") ? [UNVERIFIED] : [];
  return packProject(project, { shipped: files, hashed: files, warnings });
}
