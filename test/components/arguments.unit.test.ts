// What the components hand to their children, under Pulumi's mocks. app.test.ts has the real engine.
import * as pulumi from "@pulumi/pulumi";
import { beforeAll, expect, test, vi } from "vitest";
import { CronFunction, Database, DatabaseLogin, HttpFunction, Migrations } from "../../components/app";
import { Job, Service } from "../../providers/sless";
import { folder } from "../artifact/folders";

const inputs = new Map<string, any>();
const inputsOf = (child: string) => vi.waitUntil(() => inputs.get(child), { timeout: 20_000, interval: 5 });
const dir = folder({ "1.sql": "" });
const sourceDir = folder({ "handler.js": "" });

beforeAll(() =>
  pulumi.runtime.setMocks({
    newResource({ type, name, inputs: given }) {
      inputs.set(`${type.split(":").at(-1)} ${name}`, given);
      return { id: name, state: { name, host: "host", port: 5432, password: "password", ...given } };
    },
    call: () => ({}),
  }),
);

test.each([
  [undefined, undefined],
  ["delete", "delete"],
  ["retain", "retain"],
  ["suspend", "retain"],
] as const)("onDelete %s goes to the instance, and as %s to the database", async (onDelete, forDatabase) => {
  new Database(`${onDelete}`, { onDelete });
  expect((await inputsOf(`Postgres ${onDelete}`)).onDelete).toBe(onDelete);
  expect((await inputsOf(`PostgresDatabase ${onDelete}`)).onDelete).toBe(forDatabase);
});

test("each name goes to its own child, and the common arguments to all", async () => {
  const common = { adopt: true, endpoint: "http://127.0.0.1", timeouts: { create: "1h" } };
  const inSless = { ...common, namespace: "team" };
  const database = new Database("a", { ...common, name: "shop", owner: "clerk", instance: { name: "main" } });
  new CronFunction("a", { ...inSless, sourceDir, schedule: "0 3 * * *", name: "fn", triggerName: "nightly" });
  new Migrations("a", { ...inSless, database, dir });

  expect(await inputsOf("Postgres a")).toMatchObject({ ...common, name: "main" });
  expect(await inputsOf("PostgresUser a")).toMatchObject({ ...common, name: "clerk" });
  expect(await inputsOf("PostgresDatabase a")).toMatchObject({ ...common, name: "shop", owner: "clerk" });
  expect(await inputsOf("Function a")).toMatchObject({ ...inSless, name: "fn" });
  expect(await inputsOf("Trigger a")).toMatchObject({ ...inSless, name: "nightly", function: "fn" });
  expect(await inputsOf("Function a-migrations")).toMatchObject(inSless);
  expect(await inputsOf("Job a-migrations")).not.toHaveProperty("adopt");
});

test("arguments that contradict each other are refused", () => {
  const database = new Database("b");
  new Migrations("first", { database, dir });

  expect(() => new Migrations("second", { database, dir })).toThrow('is already migrated by Migrations "first"');
  expect(() => new Migrations("third", { dir } as any)).toThrow("database: must be a Database");
  expect(() => new Database("c", { postgres: database.instance, instance: {} })).toThrow('Database "c": instance:');
  expect(() => new HttpFunction("d", { sourceDir, link: database as any })).toThrow("Write link: { db }");
});

const loginOf = (name: string) => ({ database: new Database(name), access: "read" });
test.each([
  ["version: must be a plain whole number", DatabaseLogin, () => ({ ...loginOf("late"), version: pulumi.output(2) })],
  ["verison: is not an argument", DatabaseLogin, () => ({ ...loginOf("typo"), verison: 2 })],
  ['access: must be "public" or "linked"', HttpFunction, () => ({ sourceDir, access: "private" })],
  ["access: is not an argument", CronFunction, () => ({ sourceDir, schedule: "* * * * *", access: "linked" })],
])("an access or a version that cannot be is refused: %s", (message, Component: any, args) => {
  expect(() => new Component("refused", args())).toThrow(message);
});

test.each([Database, Migrations, DatabaseLogin, HttpFunction, CronFunction].map((one) => [one.name, one] as const))(
  "%s refuses an unknown argument, and one that only its children take, without the value",
  (name, Component: any) => {
    for (const argument of ["onDelte", "token", "code"]) {
      const declare = () => new Component(argument, { [argument]: "hunter2" });
      expect(declare).toThrow(
        new RegExp(`^${name} "${argument}": ${argument}: is not an argument. These are: [a-zA-Z, ]+.$`),
      );
    }
  },
);

test("a link follows the runtime of a folder that starts by a command", async () => {
  const db = { host: "host", port: 5432, database: "shop", user: "owner", password: "password" };
  const mixed = folder({ "package.json": "{}", "manage.py": "", Procfile: "web: gunicorn site.wsgi" });
  new HttpFunction("procfile", { sourceDir: mixed, link: { db } });
  new HttpFunction("command", { sourceDir: mixed, command: "node server.js", link: { db } });
  expect(JSON.stringify((await inputsOf("Function procfile")).env)).toContain("sslmode=require");
  expect(JSON.stringify((await inputsOf("Function command")).env)).toContain("sslmode=no-verify");
});

test("a schedule or a job is never given a web server", async () => {
  const web = folder({ Procfile: "web: node server.js" });
  const schedule = "0 3 * * *";
  new CronFunction("web", { sourceDir: web, schedule });
  expect(await inputsOf("Function web")).toMatchObject({ unpublished: true });

  new Job("server", { function: new HttpFunction("server", { sourceDir: web }).function });
  new Job("handler", { function: new HttpFunction("handler", { sourceDir }).function });
  expect(await inputsOf("Job server")).toMatchObject({ isOfServer: true });
  expect(await inputsOf("Job handler")).not.toHaveProperty("isOfServer");
});

test("an error in declaring a resource points at the program", () => {
  expect(() => new Service("", { sourceDir })).toThrow(
    expect.objectContaining({ stack: expect.stringContaining("arguments.unit.test.ts") }),
  );
});

test("a refusal has no stack frames, on which the SDK's error handler can hang", () => {
  const message = 'Migrations "e": database: must be a Database component, or another stack\'s connection.';
  expect(() => new Migrations("e", { dir } as any)).toThrow(expect.objectContaining({ stack: message }));
});
