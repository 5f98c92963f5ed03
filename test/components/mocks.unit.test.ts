// A user's unit test, on the mocks that the package exports.
import * as pulumi from "@pulumi/pulumi";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import * as platform from "../../components/platform";
import { mocks } from "../../providers/mocks";
import * as exported from "../../src";
import { folder } from "../artifact/folders";
import { page } from "../docs/pages";

const { Database, DatabaseLogin, HttpFunction, Migrations, nubes, Provider, sless } = exported;
const valueOf = (input: unknown) => new Promise<any>((resolve) => pulumi.output(input).apply(resolve));
const sourceDir = folder({ "handler.js": "" });
const dir = folder({ "1.sql": "" });

const calls: pulumi.runtime.MockResourceArgs[] = [];
const inputsOf = async (name: string) =>
  (await vi.waitUntil(() => calls.find((one) => `${one.type}::${one.name}`.endsWith(name)), 20_000)).inputs;
beforeEach(() => {
  calls.length = 0;
  return pulumi.runtime.setMocks({ ...mocks, newResource: (args) => (calls.push(args), mocks.newResource(args)) });
});

afterEach(() => pulumi.runtime.waitForRPCs());

test("a program gets real defaults and plausible outputs, with its secrets secret", async () => {
  const db = new Database("shop", { postgres: nubes.getPostgres({ name: "main" }) });
  const login = new DatabaseLogin("app", { database: new Migrations("schema", { database: db, dir }), access: "read" });
  const api = new HttpFunction("api", { sourceDir, link: { db: login }, access: "linked" });

  expect(await valueOf(api.url)).toMatch(/^https:\/\/sless.example.com\/fn\/sless-mock\/api-\w+$/);
  expect(await valueOf(api.function.runtime)).toBe("nodejs20");
  expect(await valueOf(api.function.env)).toMatchObject({ PGPORT: "5432", PGUSER: await valueOf(login.user) });
  expect(await valueOf(login.connection)).toMatchObject({ access: "read", host: "main.postgres.example.internal" });
  const secrets = [api.function.env, api.token!, login.password, db.url, db.connection];
  expect(await Promise.all(secrets.map(pulumi.isSecret))).not.toContain(false);
  expect(await pulumi.isSecret(api.url)).toBe(false);
});

test("bad arguments get the preview's own words", async () => {
  new sless.Function("api", { sourceDir });
  const inputs = { ...(await inputsOf("Function::api")), memoryMb: 9999, timeoutSec: 0 };
  await expect(
    mocks.newResource({ type: "pulumi-nodejs:dynamic/sless:Function", name: "api", inputs }),
  ).rejects.toThrow(/^sless.Function "api": memoryMb: must be a whole number from 1 to 4096.\s+timeoutSec: /);
});

test("a Provider needs no token, and has a namespace of its own", async () => {
  const provider = new Provider("client", {});
  expect(await valueOf(new HttpFunction("api", { sourceDir }, { provider }).url)).toContain("/fn/sless-client/");
});

test("a Provider that would go unused, or has a wrong argument, is refused without its token", () => {
  const provider = new Provider("one", {});
  expect(() => new Provider("two", { token: "hunter2" } as any)).toThrow(
    /^Provider "two": token: is not an argument[^2]*$/,
  );
  expect(() => new nubes.Postgres("a", { provider } as any)).toThrow("provider is an option");
  expect(() => new Database("b", {}, { providers: { sless: provider, nubes: new Provider("other", {}) } })).toThrow(
    'has both "one" and "other"',
  );
});

test("another stack's authority reaches its links and its migrations", async () => {
  const ca = "-----BEGIN CERTIFICATE-----";
  const connection = pulumi.secret({ ...mocks.connection, ca });
  const schema = new Migrations("schema", { database: connection, dir });
  const { env } = new HttpFunction("api", { sourceDir, link: { db: connection, same: schema } }).function;
  expect(await valueOf(env)).toMatchObject({ DB_CA: ca, SAME_CA: ca, PGSSLMODE: "verify-full" });
  expect(await valueOf(schema.function.env)).toMatchObject({ MIGRATIONS_CA: ca });
});

test("each class knows its own type token and no other, and the manual lists it", () => {
  const classes = [exported, sless, nubes, platform]
    .flatMap((module) => Object.entries<any>(module))
    .filter(([, value]) => value.prototype instanceof pulumi.Resource && value !== Provider);
  const tokens = [...page("docs/policies.md").matchAll(/`((?:pulumi-nodejs:dynamic\/\w+|sless:\w+):\w+)`/g)];
  expect(classes).toHaveLength(24);
  for (const [name, { isInstance }] of classes) {
    const matches = new Set(tokens.map(([, token]) => token).filter((__pulumiType) => isInstance({ __pulumiType })));
    expect([...matches], name).toEqual([expect.stringMatching(`:${name}$`)]);
  }
  expect([Database.isInstance(new Database("shop")), Database.isInstance(null)]).toEqual([true, false]);
});
