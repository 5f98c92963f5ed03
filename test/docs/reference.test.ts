import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { folder } from "../artifact/folders";
import { root } from "../support/project";

const pagesIn = (dir: string) =>
  Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "utf8")]));

test("docs/reference is what `npm run reference` writes today", async () => {
  const out = folder({});
  await execa("node", ["scripts/reference.mjs", out], { cwd: root });
  expect(pagesIn(join(root, "docs/reference"))).toEqual(pagesIn(out));
});

test("docs/reference has no section on a type that no user writes", () => {
  const pages = Object.values(pagesIn(join(root, "docs/reference"))).join("\n");
  expect(pages.match(/^### (Fields?|Shape|Takes|OnChange|\w*Dialects?|RuntimeStyle)$/gm)).toBeNull();
});
