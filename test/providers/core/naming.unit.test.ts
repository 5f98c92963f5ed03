import fc from "fast-check";
import { expect, test } from "vitest";
import { generateName, hashOfStack, markerOf, readMarker } from "../../../providers/core/naming";

const hyphens = { separator: "-", fallback: "fn" } as const;
const plain = { separator: "", fallback: "db" } as const;
const text = fc.oneof(fc.string({ unit: "binary", maxLength: 80 }), fc.stringMatching(/^[-\w :]{0,80}$/));
const seeded = { seed: 1, numRuns: 300 };

test("names and markers that users' stacks hold never change", () => {
  expect(generateName("organization/app/test", "pulumi-nodejs:dynamic/sless:Function::api", hyphens)).toBe(
    "api-qh4nbkvv",
  );
  expect(generateName("organization/app/test", "pulumi-nodejs:dynamic/nubes:PostgresDatabase::shop", plain)).toBe(
    "shop73kffag1",
  );
  const long = "Box::a-very-long-logical-name-that-x-must-be-cut-somewhere";
  expect([hyphens, plain].map((rules) => generateName("org/app/test", long, rules))).toEqual([
    "a-very-long-logical-name-that-x-hia80tkh",
    "averylonglogicalnamethatxmustbechia80awj",
  ]);
  expect(hashOfStack("organization/app/test")).toBe("py1v91m0uh2l4wz6");
});

test("any logical name gives a name that its platform takes", () => {
  fc.assert(
    fc.property(text, text, (stack, name) => {
      expect(generateName(stack, `T::${name}`, hyphens)).toMatch(/^[a-z][a-z0-9-]{0,38}[a-z0-9]$/);
      expect(generateName(stack, `T::${name}`, plain)).toMatch(/^[a-z][a-z0-9]{1,39}$/);
    }),
    seeded,
  );
});

test("another stack, type or logical name gives another name, even where the stems agree", () => {
  fc.assert(
    fc.property(text, (name) => {
      const places = [
        ["a", `T::${name}`],
        ["b", `T::${name}`],
        ["a", `P$T::${name}`],
        ["a", `T::${name}!`],
      ] as const;
      expect(new Set(places.map(([stack, urn]) => generateName(stack, urn, hyphens))).size).toBe(4);
    }),
    seeded,
  );
});

test("a marker tells this stack from another, from one with a copy of its id, and from release 0.1.0", () => {
  const markerFor = (stack: string, fullName?: string) => markerOf({ type: "T", urn: "T::a", stack, fullName });
  const ours = markerFor("shop", "org/app/prod");
  const found = [ours, hashOfStack("shop"), markerFor("shop", "org/app/copy"), markerFor("org/app/prod"), "junk"];
  expect(found.map((marker) => readMarker(marker, ours))).toEqual([
    "ours",
    "same id",
    "copied id",
    "foreign",
    "foreign",
  ]);
});
