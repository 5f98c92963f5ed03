import { describe, expect, test } from "vitest";
import { knownFaults } from "../../src/local";
import { startWorld } from "../support/direct";
import { nubesBites } from "./nubes-bites";
import { nubesOutcomes } from "./nubes-outcomes";
import { slessBites } from "./sless-bites";
import { slessOutcomes } from "./sless-outcomes";

const bites = { ...nubesBites, ...slessBites };
const outcomes = { ...nubesOutcomes, ...slessOutcomes };

test("every fault has both halves, and no half is left over", () => {
  const ids = knownFaults.map(({ id }) => id).sort();
  expect(Object.keys(bites).sort()).toEqual(ids);
  expect(Object.keys(outcomes).sort()).toEqual(ids);
});

// Most of these tests' time is waiting.
describe.concurrent.each(knownFaults.map(({ id }) => id))("%s", (id) => {
  test("bites a plain HTTP client", async () => {
    await using world = await startWorld(id);
    await bites[id]!(world.cloud);
  });

  test("the provider gets through it, or fails with the cause", async () => {
    await using world = await startWorld(id);
    await outcomes[id]!(world);
  });
});
