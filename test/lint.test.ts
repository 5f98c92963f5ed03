import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ESLint } from "eslint";
import { expect, test } from "vitest";
import { root } from "./support/project";

const eslint = new ESLint({
  cwd: root,
  // This rule needs no types, and loading them takes seconds.
  overrideConfig: { languageOptions: { parserOptions: { projectService: false } } },
  ruleFilter: ({ ruleId }) => ruleId === "project/no-import-circles",
});

test.for([
  ['import "./context";', 1],
  ['import type { CloudContext } from "./context";', 1],
  ['export type { LocalCloud } from ".";', 1],
  ['export type Context = import("./context").CloudContext;', 1],
  ['import "./json";', 0],
] as const)("%s in a file that the context imports closes %i circles", async ([line, circles]) => {
  const filePath = join(root, "src/tools/local-cloud/random.ts");
  const [result] = await eslint.lintText(`${line}\n${readFileSync(filePath, "utf8")}`, { filePath });
  const expected = expect.stringMatching(/^An import circle: .* -> src\/local\/random\.ts\.$/);
  expect(result!.messages.map(({ message }) => message)).toEqual(Array(circles).fill(expected));
});
