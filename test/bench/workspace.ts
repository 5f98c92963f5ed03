// A monorepo of TypeScript functions that share a package, as a program's files.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openStack, range } from "./setup";

const SHARED_MODULES = 20;

/** About `kilobytes` of exported functions. */
const code = (prefix: string, kilobytes: number) =>
  range(kilobytes * 10)
    .map(
      (i) =>
        `export function ${prefix}_${i}(rows: { n: number }[]): number {\n  return rows.length * ${i} + rows[0].n;\n}\n`,
    )
    .join("");

/** Each function is a workspace with 10 KB of its own, and imports a package of 100 KB in 20 modules. */
export async function workspaceStack(count: number, env: Record<string, string>) {
  const modules = range(SHARED_MODULES).map((i) => `m${i}`);
  const functions = range(count).flatMap((i) => [
    [`functions/f${i}/package.json`, JSON.stringify({ name: `f${i}`, private: true, dependencies: { shared: "*" } })],
    [`functions/f${i}/own.ts`, code(`f${i}`, 10)],
    [
      `functions/f${i}/handler.ts`,
      `import { m0_1 } from "shared";\nimport { f${i}_1 } from "./own";\n` +
        `export const handle = () => m0_1([{ n: ${i} }]) + f${i}_1([{ n: 0 }]);\n`,
    ],
  ]);
  const stack = await openStack({
    env,
    program: `for (let i = 0; i < ${count}; i++) new sless.Function("f" + i, { sourceDir: "functions/f" + i });`,
    files: {
      "package.json": JSON.stringify({ private: true, workspaces: ["functions/*", "shared"] }),
      "shared/package.json": JSON.stringify({ name: "shared", private: true, main: "index.ts" }),
      "shared/index.ts": modules.map((name) => `export * from "./${name}";\n`).join(""),
      ...Object.fromEntries(modules.map((name) => [`shared/${name}.ts`, code(name, 5)])),
      ...Object.fromEntries(functions),
    },
  });
  mkdirSync(join(stack.dir, "node_modules"));
  symlinkSync("../shared", join(stack.dir, "node_modules/shared"));
  return stack;
}
