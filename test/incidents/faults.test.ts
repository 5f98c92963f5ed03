import { describe, expect, test } from "vitest";
import { knownFaults } from "../../src/tools/local-cloud";
import { startWorld } from "../support/direct";
import { mayNotHappen } from "../support/fault-harness";
import { nubesProvider } from "./nubes-provider";
import { nubesRawClient } from "./nubes-raw-client";
import { slessProvider } from "./sless-provider";
import { slessRawClient } from "./sless-raw-client";

const rawClient = { ...nubesRawClient, ...slessRawClient };
const provider = { ...nubesProvider, ...slessProvider };

/** The provider's answer to these is never to send the request that they strike. */
const NEVER_PROVOKED = [
  ...["M8", "M15", "browser-agent-required", "A1", "A13", "A16", "A20", "console-source-404", "upload-get-404"],
  ...["entrypoint-empty", "trigger-type-wrong-error", "create-bad-runtime-500"],
  ...["trigger-missing-function", "job-missing-function", "repeated-param-adds-row", "partial-forms"],
];

/** The same for parts of a fault. */
const AVOIDED_PARTS: Record<string, string[]> = {
  M3: ["dialect.secondRun"],
  M7: ["outcome[0]", "outcome[1]", "dialect.sideBySide"],
  "replace-409-terminating": ["dialect.createHoldMs"],
  "stale-cache-409": ["dialect.conflictsFromCache"],
  A21: ["lag.finalizerMs"],
};

test("every fault has both cases, and no case is left over", () => {
  const ids = knownFaults.map(({ id }) => id).sort();
  expect(Object.keys(rawClient).sort()).toEqual(ids);
  expect(Object.keys(provider).sort()).toEqual(ids);
});

// Most of these tests' time is waiting.
describe.concurrent.each(knownFaults.map(({ id }) => id))("%s", (id) => {
  test("strikes a plain HTTP client", async () => {
    await using world = await startWorld(id);
    await rawClient[id]!(world.cloud);
  });

  if (NEVER_PROVOKED.includes(id)) {
    test("the provider never provokes it, on a cloud where a plain client does", async () => {
      await using world = await startWorld(id);
      await provider[id]!(world);
      expect(world.cloud.control.fired).not.toContain(id);
      await rawClient[id]!(world.cloud);
    });
  } else {
    test("the provider gets through it, or fails with the cause", async () => {
      mayNotHappen(id, ...(AVOIDED_PARTS[id] ?? []));
      await using world = await startWorld(id);
      await provider[id]!(world);
    });
  }
});
