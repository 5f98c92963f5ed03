import { describe, expect, test } from "vitest";
import { parseDuration } from "../../src/base/duration";
import { nubesEndpoint, urlOf } from "../../src/clients/nubes/endpoint";
import { resolveSettings } from "../../src/base/settings";
import { slessEndpoint } from "../../src/clients/sless/endpoint";
import { functionUrl } from "../../src/clients/sless/endpoint";

const resolve = (config = {}, env = {}, args = {}) => resolveSettings({ config: (key) => config[key], env }, args);
const config = {
  "sless:endpoint": "config",
  "sless:namespace": "config",
  "sless:token": "config",
  "nubes:token": "config",
};
const env = { SLESS_ENDPOINT: "env", SLESS_NAMESPACE: "env", SLESS_TOKEN: "env", NUBES_TOKEN: "nubes-env" };

test("an argument beats config, which beats the environment; for tokens the environment wins", () => {
  expect(resolve(config, env, { endpoint: "arg" }).sless).toMatchObject({
    endpoint: "arg",
    namespace: "config",
    token: "env",
  });
  expect(resolve({}, env).sless).toMatchObject({ endpoint: "env", namespace: "env" });
  expect(resolve(config, { SLESS_TOKEN: "", NUBES_TOKEN: "nubes-env" }).sless.token).toBe("config");
  expect(resolve({ "nubes:token": "config" }).sless.token).toBe("config");
});

test("under a local cloud its endpoints and tokens beat everything, and the rest keep their order", () => {
  expect(resolve(config, { ...env, SLESS_LOCAL: "1" }, { endpoint: "arg" }).sless).toMatchObject({
    endpoint: "env",
    namespace: "config",
  });
  expect(resolve(config, { SLESS_LOCAL: "1" }).sless).toMatchObject({ endpoint: undefined, token: undefined });
});

test("onDelete cannot come from the environment", () => {
  expect(resolve({}, { NUBES_ON_DELETE: "delete", NUBES_ONDELETE: "delete" }).nubes.onDelete).toBeUndefined();
});

test.for(["a.b.c\n", "Bearer a.b.c", "bearer  a.b.c\r\n", "\uFEFFa.b.c", '"a.b.c"', "Authorization: Bearer a.b.c"])(
  "the token %j is cleaned",
  (NUBES_TOKEN) => {
    expect(resolve({}, { NUBES_TOKEN }).nubes.token).toBe("a.b.c");
  },
);

test.for(["https://fn.example/", "FN.example", "HTTPS://fn.example:443/v1/", "https://fn.example/v1?x#y"])(
  "the sless endpoint %j is cleaned",
  (endpoint) => {
    expect(slessEndpoint({ endpoint })).toBe("https://fn.example");
  },
);

test.for([
  ["Prod", "https://lk-api-gateway.ngcloud.ru/api/v1/svc/instances?page=1"],
  ["lk-api-gateway-test.ngcloud.ru", "https://lk-api-gateway-test.ngcloud.ru/api/v1/svc/instances?page=1"],
  ["https://deck-api.ngcloud.ru/", "https://deck-api.ngcloud.ru/api/v1/index.cfm/instances?page=1"],
  ["https://a.example/api/v1/index.cfm?endpoint=/", "https://a.example/api/v1/index.cfm?endpoint=/instances&page=1"],
])("the Nubes endpoint %j gives the right URL", ([endpoint, url]) => {
  expect(urlOf(nubesEndpoint(nubesEndpoint(endpoint)), "/instances", { page: "1" })).toBe(url);
});

test("a duration has a unit", () => {
  expect(["90s", " 1H 30m ", "1.5m", "2d"].map(parseDuration)).toEqual([90_000, 5_400_000, 90_000, 172_800_000]);
  expect(["5", "", "0s", "-1m", "5 minutes"].map(parseDuration)).toEqual(Array(5).fill(undefined));
});

describe("under a Provider", () => {
  const jwt = (sub: string, exp = 2 ** 32) => `x.${Buffer.from(JSON.stringify({ sub, exp })).toString("base64url")}.x`;
  const stack = { NUBES_TOKEN: jwt("own"), SLESS_NAMESPACE: "team", SLESS_ENDPOINT: "https://sless.test" };
  const under = (token?: string, env = {}) =>
    resolveSettings({
      config: (key) => ({ "nubes:backupStorage": "storage" })[key],
      env: { ...stack, ...env },
      provider: { name: "client", sless: {}, nubes: { token } },
    });

  test("another account gets the stack's endpoint, and nothing of the stack's account", () => {
    const { sless, nubes } = under(` Bearer ${jwt("client")}\n`);
    expect([sless.endpoint, sless.token, nubes.token]).toEqual([stack.SLESS_ENDPOINT, jwt("client"), jwt("client")]);
    expect([sless.namespace, nubes.backupStorage, under().nubes.token]).toEqual([undefined, undefined, undefined]);
  });

  test("the stack's token stands in only for an expired one of the same account", () => {
    const tokens = [jwt("own", 1), jwt("client", 1), jwt("own", 2 ** 33)];
    expect(tokens.map((token) => under(token).nubes.token)).toEqual([stack.NUBES_TOKEN, tokens[1], tokens[2]]);
    expect(under(tokens[2]).sless.namespace).toBe("team");
  });

  test("a local cloud is never sent its token", () => {
    expect(under(jwt("client"), { SLESS_LOCAL: "id" }).sless.token).toBe(stack.NUBES_TOKEN);
  });
});

test("functions are called at the public endpoint, unless a resource is on another platform than the stack's", () => {
  const urlOf = (endpoint: string, env: object) =>
    functionUrl(
      endpoint,
      "shop",
      "api",
      resolveSettings({ config: () => undefined, env: { SLESS_PUBLIC_ENDPOINT: "https://fn.example.com/", ...env } })
        .sless,
    );
  const own = { SLESS_ENDPOINT: "https://api.example.com/v1/" };
  expect(urlOf("https://api.example.com", own)).toBe("https://fn.example.com/fn/shop/api");
  expect(urlOf("https://other.example.com", own)).toBe("https://other.example.com/fn/shop/api");
  expect(urlOf("http://127.0.0.1:1", { SLESS_LOCAL: "id" })).toBe("http://127.0.0.1:1/fn/shop/api");
});
