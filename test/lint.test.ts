import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { cruise, type ICruiseResult } from "dependency-cruiser";
import { expect, onTestFinished, test } from "vitest";
import config from "../.dependency-cruiser.mjs";
import { root, writeFiles } from "./support/project";

function treeOf(files: Record<string, string>) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "sless-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFiles(dir, files);
  return dir;
}

async function cruiseIn(baseDir: string, folders = ["src"]) {
  const { output } = await cruise(folders, { ...config.options, baseDir, validate: true, ruleSet: config });
  return output as ICruiseResult;
}

/** The rules of ours that a tree of these files breaks. */
async function brokenRules(files: Record<string, string>) {
  const { violations, totalCruised } = (await cruiseIn(treeOf(files))).summary;
  expect(totalCruised).toBe(Object.keys(files).length);
  return [...new Set(violations.map(({ rule }) => `${rule.severity}: ${rule.name}`))];
}

test.for([
  'import "./a";',
  'import type { A } from "./a";',
  'export type { A } from "./a";',
  'export type B = import("./a").A;',
])("%s closes a circle of files", async (line) => {
  const files = { "src/base/a.ts": 'import "./b"; export type A = 1;', "src/base/b.ts": line };
  expect(await brokenRules(files)).toEqual(["error: no circle of files"]);
});

const oneWay = { "src/base/x/a.ts": 'import "../y/b";', "src/base/y/b.ts": "export {};" };

test("imports that run one way break no rule", async () => {
  expect(await brokenRules({ ...oneWay, "src/clients/nubes/c.ts": 'import "../../base/x/a";' })).toEqual([]);
});

test("two folders may not import each other, though their files make no circle", async () => {
  const back = { "src/base/y/c.ts": 'import type { D } from "../x/d";', "src/base/x/d.ts": "export type D = 1;" };
  expect(await brokenRules({ ...oneWay, ...back })).toEqual(["error: no circle of folders"]);
});

test.for([
  ["src/base", "src/artifact", "src/base imports nothing else of the project"],
  ["src/tools/local-cloud", "src/base", "src/tools/local-cloud imports nothing else of the project"],
  ["src/clients/nubes", "src/clients/sless", "src/clients/nubes imports only src/pod/protocol, src/base"],
])("%s may not import %s", async ([from, to, rule]) => {
  const files = { [`${from}/a.ts`]: `import "${from.replace(/[^/]+/g, "..")}/${to}/b";`, [`${to}/b.ts`]: "export {};" };
  expect(await brokenRules(files)).toEqual([`error: ${rule}`]);
});

/** To dependency-cruiser a folder includes its subfolders, so no rule can see one of those and its parent import each other. */
function foldersThatImportEachOther({ modules }: ICruiseResult) {
  const imports = modules.flatMap(({ source, dependencies }) =>
    dependencies.map(({ resolved }) => [dirname(source), dirname(resolved)] as const),
  );
  const known = new Set(imports.map((pair) => pair.join(" and ")));
  const mutual = imports.filter(([from, to]) => from < to && known.has(`${to} and ${from}`));
  return [...new Set(mutual.map((pair) => pair.join(" and ")))];
}

test("no folder of the project and its parent import each other", async () => {
  const knot = { "src/base/a.ts": 'import "./x/b";', "src/base/x/b.ts": 'import "../c";', "src/base/c.ts": "" };
  expect(foldersThatImportEachOther(await cruiseIn(treeOf(knot)))).toEqual(["src/base and src/base/x"]);
  expect(foldersThatImportEachOther(await cruiseIn(root, ["components", "providers", "src"]))).toEqual([]);
});
