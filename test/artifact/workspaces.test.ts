// What monorepo.unit.test.ts lays out by hand, as the real package managers lay it out.
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { root } from "../support/project";
import { archiveOf, folder, resultOf } from "./folders";

const json = JSON.stringify;

test.concurrent.for([
  ["npm", "*", ["npm", "install", "--offline", "--no-audit"]],
  ["pnpm", "workspace:*", [join(root, "node_modules/.bin/pnpm"), "install", "--offline"]],
] as const)("after %s's install, a sibling and the sibling that it needs are bundled", async ([, range, install]) => {
  const member = (name: string, needs?: string) =>
    json({ name, private: true, version: "1.0.0", main: "index.ts", dependencies: needs && { [needs]: range } });
  const cwd = folder({
    "package.json": json({ private: true, workspaces: ["packages/*"] }),
    "pnpm-workspace.yaml": "packages: [packages/*]",
    "packages/api/package.json": member("api", "@acme/prices"),
    "packages/api/handler.ts": `export { price as handle } from "@acme/prices";`,
    "packages/prices/package.json": member("@acme/prices", "@acme/tax"),
    "packages/prices/index.ts": `import { vat } from "@acme/tax"; export const price = () => 100 + vat;`,
    "packages/tax/package.json": member("@acme/tax"),
    "packages/tax/index.ts": "export const vat: number = 20;",
  });
  await execa(install[0], install.slice(1), { cwd });
  const dir = join(cwd, "packages/api");
  expect(await resultOf(dir)).toBe(120);
  expect((await archiveOf(dir))["package.json"]).not.toContain("@acme");
});
