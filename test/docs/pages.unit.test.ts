import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { root } from "../support/project";
import { page } from "./pages";

/** As GitHub makes them. */
const anchorsOf = (text: string) =>
  [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.for(globSync(["*.md", "docs/*.md", "examples/*/README.md"], { cwd: root }))(
  "the links of %s lead somewhere",
  (path) => {
    const broken = [...page(path).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? posix.join(posix.dirname(path), file) : path;
      return !existsSync(join(root, target)) || (anchor && !anchorsOf(page(target)).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  },
);

test("the architecture shows every folder of the source and the tests", () => {
  const folders = globSync("{components,providers,src,test}/*", {
    cwd: root,
    onlyDirectories: true,
    deep: 1,
    expandDirectories: false,
  });
  const tree = /^```\n(components\/\n.*?)```/ms.exec(page("docs/architecture.md"))![1];
  const isShown = ([top, name]: string[]) => RegExp(`^${top}/.*\\n(  .*\\n)*?  .*\\b${name}/`, "m").test(tree);

  expect(folders.length).toBeGreaterThan(20);
  expect(folders.filter((folder) => !isShown(folder.split("/")))).toEqual([]);
});
