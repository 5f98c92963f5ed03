import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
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

/** A guide's blocks of shell commands, and a way to run one in a project. It returns all that was printed. */
export function shellOf(guide: string, cwd: string, env: Record<string, string>) {
  const blocks = [...page(`docs/${guide}.md`).matchAll(/```sh\n(.*?)```/gs)].map(([, text]) => text);
  const npx = `npx() { shift; "${join(root, "dist/src/tools/cli/main.js")}" "$@"; }\n`;
  const options = { cwd, env, extendEnv: false, all: true, stdin: "ignore" } as const;
  return { blocks, run: async (block: string) => (await execa("sh", ["-ec", npx + block], options)).all };
}
