import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../support/project";

export const page = (path: string) => readFileSync(join(root, path), "utf8");

/** A guide's example: each code block that follows a file's name and a colon. */
export function filesIn(guide: string): Record<string, string> {
  const blocks = [...page(`docs/${guide}.md`).matchAll(/`([\w/.-]+\.\w+)`:\n\n```\w+\n(.*?)```/gs)];
  if (blocks.length === 0) throw new Error(`docs/${guide}.md has no example.`);
  return Object.fromEntries(blocks.map(([, path, text]) => [path, text]));
}

/** What a project needs besides, so that Pulumi checks the program's types and runs it. */
export const TYPESCRIPT_PROJECT = {
  "package.json": '{ "main": "index.ts" }',
  "tsconfig.json": page("examples/app/tsconfig.json"),
};
