import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { knownFaults } from "../../src/tools/local-cloud/known-faults";
import { FAULT, INCIDENTS } from "./incidents";
import { unguarded } from "./reporter";

test("each incident has a reason, or files that `npm test` runs", () => {
  const isRun = (file: string) => file.endsWith(".test.ts") && existsSync(join(__dirname, "..", file));
  const lacking = Object.entries(INCIDENTS).filter(
    ([, files]) => Array.isArray(files) && !(files.length > 0 && files.every(isRun)),
  );
  expect(lacking).toEqual([]);
});

test("a test guards an incident only by its whole name", () => {
  const file = "artifact/hash.unit.test.ts";
  const passed = [{ name: "stale-code-hash: moves" }, { name: "archive-provider-unreachable-again: unpacks" }];
  expect(unguarded(file, passed)).toEqual(["archive-provider-unreachable"]);
});

test("a fault guards an incident only if it happened in both of its cases", () => {
  const happened = { name: "any", faults: ["operator-restart-503"] };
  expect(unguarded(FAULT, [happened, { name: "operator-restart-503", faults: [] }])).toContain("operator-restart-503");
  expect(unguarded(FAULT, [happened, happened])).not.toContain("operator-restart-503");
});

test("each of the misbehaviours M1 to M16 is a fault", () => {
  const faults = knownFaults.flatMap(({ id, aliases }) => [id, ...aliases]);
  expect(faults).toEqual(expect.arrayContaining(Array.from({ length: 16 }, (_, index) => `M${index + 1}`)));
});
