// Nothing here reaches a server: each case is refused, or settled, before a request would be made.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { UNKNOWN } from "../../providers/core/unknown";
import { DirectStack } from "../support/direct";
import { root } from "../support/project";

const jwt = (claims: object) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.x`;
const env = {
  SLESS_ENDPOINT: "http://127.0.0.1:1",
  NUBES_ENDPOINT: "http://127.0.0.1:1",
  NUBES_TOKEN: jwt({ sub: "me" }),
};
const stackWith = (more = {}) => new DirectStack({ ...env, ...more });
const refusal = (resource: string, args: object, stack = stackWith()) =>
  // As for `up`: a preview would go on to look for a takeover.
  stack.preview(resource, { preview: false, ...args }).then(
    () => "accepted",
    (error) => error.message,
  );

const FN = "sless.Function api";
const TRIGGER = "sless.Trigger api";
const USER = "nubes.PostgresUser app";
const fn = { sourceDir: join(root, "examples/hello-node/hello") };
const member = { instanceId: "0e88ca15-ce96-45ed-874c-572467c190e2" };

describe("preview refuses", () => {
  test("no-plan-validation: every fault at once, each with its property", async () => {
    const args = {
      name: "My_API",
      runtime: "ruby3.0",
      memoryMb: 999999,
      timeoutSec: 0,
      env: { "A-B": "x" },
      memory: 1,
      timeouts: { create: "5" },
    };
    const properties = (await refusal(FN, { ...fn, ...args })).split("\n").map((line) => line.split(":")[0]);
    expect(properties.sort()).toEqual([
      "env.A-B",
      "memory",
      "memoryMb",
      "name",
      "runtime",
      "timeoutSec",
      "timeouts.create",
    ]);
  });

  test.for<[object, RegExp]>([
    [{ name: "My_API" }, /Try "my-api"/],
    [{ name: "1st" }, /Try "fn-1st"/],
    [{ name: "a".repeat(64) }, /up to 63/],
    [{ memoryMb: 1.5 }, /memoryMb: must be a whole number/],
    [{ timeoutSec: 901 }, /timeoutSec: must be a whole number from 1 to 900/],
    [{ entrypoint: "handler" }, /entrypoint: must be module\.function/],
    [{ sourceDir: "nowhere" }, /sourceDir: .*nowhere/],
    [{ sourceDir: undefined }, /sourceDir: is required/],
    [{ env: { "1A": "x" } }, /env\.1A: a variable's name/],
    [{ env: { PULUMI_SLESS_OWNER: "x" } }, /are reserved/],
    [{ env: { SLESS_ENTRYPOINT: "other.handle" } }, /env\.SLESS_ENTRYPOINT: /],
    [{ env: { A: { nested: true }, B: UNKNOWN } }, /^env\.A: must be text\.$/],
    [{ command: " " }, /^command: is empty/],
    [{ command: ["node", "handler.js"] }, /^command: must be text/],
    [{ command: "node handler.js", env: { PORT: "3000" } }, /^env\.PORT: is chosen when the server starts/],
    [{ command: "node hunter2", secrets: [["command"]] }, /^(?![^]*hunter2)command: is a secret.*`env`/],
    [{ command: UNKNOWN, secrets: [["command"]] }, /^command: is a secret/],
    [{ command: "node handler.js", unpublished: true }, /^command: .*no HTTP trigger/],
    [{ wrapper: "no" }, /^wrapper: must be true or false/],
    [{ wrapper: false, isPrivate: true }, /"linked" cannot go with wrapper: false/],
    [{ wrapper: false, env: { A: "pa$$word" } }, /^env\.A: .*With wrapper: false there is none/],
    [{ namespace: "../other" }, /is not a namespace/],
    [{ endpoint: "ftp://127.0.0.1" }, /not an http or https URL/],
    [{ endpoint: "http://me:hunter2@127.0.0.1" }, /^(?![^]*hunter2).*password in it/],
  ])("a function with %j", async ([args, message]) => {
    expect(await refusal(FN, { ...fn, ...args })).toMatch(message);
  });

  test.for<[string, object, RegExp]>([
    ["memory-not-positive", { memoryMb: -10 }, /memoryMb: must be a whole number from 1 to 4096/],
    ["entrypoint-hardcoded", { entrypoint: "main.handle" }, /entrypoint: .*handler\.js/],
  ])("%s: a function with %j", async ([, args, message]) => {
    expect(await refusal(FN, { ...fn, ...args })).toMatch(message);
  });

  test.for<[object, RegExp]>([
    [{ type: "cron" }, /schedule: is required/],
    [{ type: "http", schedule: "* * * * *" }, /schedule: is only for/],
    ...["* * * *", "0 * * * * *", "61 * * * *", "0 0 L * *", "@daily", "every day"].map(
      (schedule): [object, RegExp] => [{ type: "cron", schedule }, /schedule: must be five cron fields/],
    ),
    [{ type: "http", probe: { path: "../other" } }, /probe\.path: must be a path below/],
    [{ type: "http", probe: { status: 200 } }, /probe: .*"status"/],
    [{ type: "http", probe: { method: "HEAD", expectBody: "x" } }, /no body/],
  ])("a trigger with %j", async ([args, message]) => {
    expect(await refusal(TRIGGER, { function: "api", ...args })).toMatch(message);
  });

  test.for<[string, object, RegExp]>([
    [USER, { name: "Postgres" }, /is reserved by Nubes\. Try "postgresuser"/],
    [USER, { name: "app_user" }, /Try "appuser"/],
    [USER, { name: "a" }, /2 to 62.*Try "auser"/],
    [USER, { name: "иван" }, /Latin letters.*Try "user"/],
    [USER, { role: "admin" }, /role: must be "app_user" or "ddl_user"/],
    [USER, { instanceId: "my-instance" }, /instanceId: must be an instance's id/],
    ["nubes.PostgresDatabase shop", { owner: "app", name: "my-shop" }, /Try "myshop"/],
    ["nubes.PostgresDatabase shop", { owner: "app", onDelete: "suspend" }, /onDelete: must be "retain" or "delete"/],
  ])("%s with %j", async ([resource, args, message]) => {
    expect(await refusal(resource, { ...member, ...args })).toMatch(message);
  });

  test("two resources for one object, one route or one Deployment", async () => {
    const stack = stackWith();
    // A preview would look for what the first is to take over.
    const second = ([first, args]: [string, object], other: [string, object]) =>
      stack.command(async () => (await stack.preview(first, { ...args, preview: false })) && refusal(...other, stack));
    const http = { function: "api", type: "http" };
    expect(await second([TRIGGER, http], [`${TRIGGER}2`, { ...http, name: "b" }])).toMatch(
      /HTTP trigger of the same function/,
    );
    expect(await second([FN, { ...fn, name: "x" }], ["sless.Service web", { ...fn, name: "x" }])).toMatch(
      /share one Deployment/,
    );
    expect(await second([USER, { ...member, name: "app" }], [`${USER}2`, { ...member, name: "APP" }])).toMatch(
      /same object/,
    );
    expect(
      await second([USER, { instanceId: UNKNOWN, name: "app" }], [`${USER}2`, { instanceId: UNKNOWN, name: "app" }]),
    ).toBe("accepted");
  });

  test.for<[object, RegExp]>([
    [{ NUBES_ENDPOINT: "" }, /no Nubes endpoint is set/],
    [{ NUBES_ENDPOINT: "staging" }, /Use `prod`, `test` or a URL/],
    [{ NUBES_ENDPOINT: "https://deck-test.ngcloud.ru/" }, /web console, not its API[^]*lk-api-gateway-test/],
    [{ NUBES_TOKEN: " " }, /no token is set/],
    [{ NUBES_TOKEN: "two\nlines" }, /line break/],
    [{ NUBES_TOKEN: jwt({ sub: "me", exp: 1700000000 }) }, /expired at 2023-11-14T22:13:20/],
    [{ NUBES_ENDPOINT: "prod", SLESS_LOCAL: "1" }, /SLESS_LOCAL is set, but .* is not on this machine/],
  ])("nubes-ui-host, and other settings: %j", async ([more, message]) => {
    expect(await refusal(USER, member, stackWith(more))).toMatch(message);
  });

  test("mixed-environments: test and production together", async () => {
    // With no token there is no client, so no real host can be contacted.
    const on = (NUBES_ENDPOINT: string) => stackWith({ NUBES_ENDPOINT, NUBES_TOKEN: "" });
    expect(await refusal("nubes.Postgres pg", { realm: "k8s-3-sandbox-nubes-ru" }, on("prod"))).toMatch(
      /realm: .* test environment/,
    );
    expect(await refusal("nubes.Postgres pg", { realm: "k8s-4-ext-nubes-ru" }, on("TEST"))).toMatch(
      /realm: .* prod environment/,
    );
    expect(await refusal(USER, { ...member, endpoint: "prod" }, on("test"))).toMatch(/stacks of their own/);
  });

  test("adopt in a test environment", async () => {
    const stack = stackWith();
    stack.config["sless:throwaway"] = "true";
    expect(await refusal(FN, { ...fn, name: "api", adopt: true }, stack)).toMatch(/adopts nothing/);
  });
});

describe("preview accepts", () => {
  test.for<[string, object]>([
    [FN, { ...fn, runtime: "nodejs24", allowUnknownRuntime: true }],
    [
      FN,
      {
        ...fn,
        runtime: " NodeJS20 ",
        env: { PORT: 8080, SLESS_ENTRYPOINT: "handler.handle" },
        timeouts: { create: "1h30m" },
      },
    ],
    [
      FN,
      Object.fromEntries(
        ["sourceDir", "name", "runtime", "memoryMb", "env", "timeouts", "namespace", "adopt"].map((key) => [
          key,
          UNKNOWN,
        ]),
      ),
    ],
    [FN, { ...fn, env: { A: UNKNOWN }, exclude: [UNKNOWN], timeouts: { create: UNKNOWN } }],
    [TRIGGER, { function: UNKNOWN, type: UNKNOWN, schedule: UNKNOWN, probe: { path: UNKNOWN } }],
    [TRIGGER, { function: "api", type: "CRON", schedule: " 5/15  0-6 * JUL mon-WED\n" }],
    ["nubes.Postgres pg", { endpoint: UNKNOWN, access: { allow: [UNKNOWN] }, autoscale: UNKNOWN, realm: UNKNOWN }],
  ])("%s with %j", async ([resource, args]) => {
    expect(await refusal(resource, args)).toBe("accepted");
  });
});

test("preview refuses a job of a function that starts a web server", async () => {
  expect(await refusal("sless.Job once", { function: "api", isOfServer: true })).toMatch(
    /^function: starts a web server/,
  );
});
