import { expect, test } from "vitest";
import { givenConfig, withoutPlatformSettings } from "../../../src/tools/testing/config";
import { checkName, expiryAfter } from "../../../src/tools/testing/registry";

const project = { name: "shop" };

test.each(["sless:stackId", " sless:config:stackId", "sless:throwaway"])("config cannot set %j", (key) => {
  expect(() => givenConfig(project, { [key]: "production" })).toThrow("an environment sets its own");
});

test("a config value that is missing, or an object outside `value`, is refused by its key", () => {
  for (const item of [undefined, { value: undefined, secret: true }, { size: 1 }]) {
    expect(() => givenConfig(project, { plan: item as any })).toThrow("Config shop:plan has no value");
  }
});

test("of the platform's settings, a local environment inherits only the namespace", () => {
  const declaring = {
    ...project,
    config: { "sless:namespace": "declared", "nubes:realm": { value: "real" }, size: 1 },
  };
  const copied = { "sless:token": { value: "real", secret: true }, "shop:key": { value: "k", secret: true } };
  expect(withoutPlatformSettings(declaring, copied)).toEqual({
    "sless:namespace": { value: "declared" },
    "nubes:realm": { value: "" },
    "sless:token": { value: "" },
    "shop:key": { value: "k", secret: true },
  });
});

test.each(["", "--all", "pr 12", "../prod", "org/other-project/prod", "ветка"])("%j names no environment", (name) => {
  expect(() => checkName(name)).toThrow("cannot name an environment");
});

test.each(["48", "0h", "-1h", "soon", "99999999999d"])("%j is no ttl", (ttl) => {
  expect(() => expiryAfter(ttl)).toThrow("is not a duration");
});
