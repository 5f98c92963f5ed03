import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cruise, type ICruiseResult } from "dependency-cruiser";
import { expect, onTestFinished, test } from "vitest";
import config from "../.dependency-cruiser.mjs";
import { writeFiles } from "./support/project";

/** The rules of ours that a tree of these files breaks. */
async function brokenRules(files: Record<string, string>) {
  const baseDir = realpathSync(mkdtempSync(join(tmpdir(), "sless-test-")));
  onTestFinished(() => rmSync(baseDir, { recursive: true }));
  writeFiles(baseDir, files);
  const { output } = await cruise(["src"], { ...config.options, baseDir, validate: true, ruleSet: config });
  const { violations, totalCruised } = (output as ICruiseResult).summary;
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
