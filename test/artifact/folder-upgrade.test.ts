// Releases up to 0.2.0 uploaded what git ignores, and their state has only the hash of it.
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/direct";
import { writeFiles } from "../support/project";
import { openReleased } from "../support/released";

const FUNCTION = "sless.Function api";

test("a file that 0.2.0 deployed is not dropped until a line says so", async () => {
  const { project } = await openReleased("0.2.0");
  project.write({ ".gitignore": "api/package.json\n" });
  await expect(project.run("preview")).rejects.toThrow(/An earlier release may have deployed .*: package.json/);
  project.write({ "api/.slessignore": "!/package.json\n" });
  await project.run("preview");
});

test("only code of an earlier release that has changed is in doubt, and either line settles it", async ({ world }) => {
  const { stack } = world;
  const top = world.code({
    ".gitignore": "*.db\ncache/\n",
    "api/handler.js": "exports.handle = () => 1;",
    "api/a.db": "",
  });
  const args = { sourceDir: join(top, "api") };
  await stack.up(FUNCTION, args);
  await stack.refresh(FUNCTION);
  writeFiles(top, { "api/b.js": "", "api/cache/x/.DS_Store": "" });
  expect(await stack.preview(FUNCTION, args)).toBe("update");

  stack.state.get(FUNCTION)!.inputs.__sless.format = 1;
  await expect(stack.preview(FUNCTION, args)).rejects.toThrow(
    /may have deployed .*: a.db \(matches .gitignore\)\. Give/,
  );
  for (const line of ["/a.db", "!/a.db"]) {
    expect(await stack.preview(FUNCTION, { ...args, exclude: [line] })).toBe("update");
  }
  // The same hash proves that the ignored file came after the deployment.
  expect(await stack.preview(FUNCTION, { ...args, exclude: ["b.js"] })).toBe("same");
});
