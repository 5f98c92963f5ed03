import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { execaSync } from "execa";
import { Client } from "pg";
import { expect, onTestFinished, test } from "vitest";
import { quietPort } from "../../../src/tools/local-cloud/base/listen";
import { until } from "../../support/until";
import { PRELUDE } from "../testing/support";
import { devProject, json, ready } from "./dev-support";
import { descendants, stillRunning } from "./support";

const program = (more = "") => `${PRELUDE}
const schema = new Migrations("schema", { database: new Database("shop"), dir: "sql", seed: "seed.sql" });
const db = new DatabaseLogin("app", { database: schema, access: "write" });
const storage = new nubes.Instance("storage", { serviceId: 12, params: { displayName: "team" } });
const files = new nubes.S3Bucket("files", { storageId: storage.id }).withKeys({ accessKeyId: "key", secretAccessKey: config.requireSecret("s3") });
new HttpFunction("api", { sourceDir: "api", link: { db, files } });
${more}`;
const files = {
  "index.js": program(),
  "sql/1.sql": "CREATE TABLE notes (body text);",
  "seed.sql": "INSERT INTO notes VALUES ('seeded');",
  "api/handler.js": "exports.handle = () => process.env;",
};
const PERSIST = ["dev", "--persist", "--secret", "s3=a long secret"];

/** As the app's own login, whose URL the function hands out. */
async function ask(url: string, text: string) {
  const client = new Client((await json(url)).DB_URL);
  await client.connect();
  return (await client.query({ text, rowMode: "array" }).finally(() => client.end())).rows.flat();
}

async function object(url: string, init?: RequestInit) {
  const env = await json(url);
  const s3 = new AwsClient({
    accessKeyId: env.FILES_ACCESS_KEY_ID,
    secretAccessKey: env.FILES_SECRET_ACCESS_KEY,
    service: "s3",
  });
  return (await s3.fetch(`${env.FILES_ENDPOINT}/${env.FILES_BUCKET}/note.txt`, init)).text();
}

test("--persist keeps data and addresses through kill -9, which leaves no process", async () => {
  const { dir, run, save, remove } = devProject(files);
  onTestFinished(remove);
  let dev = run(...PERSIST);
  const first = await ready(dev);
  // From 32768 up, Linux could give a kept port to any other process while dev is stopped.
  const { DB_URL, FILES_ENDPOINT } = await json(first.api);
  for (const url of [first.api, DB_URL, FILES_ENDPOINT]) expect(Number(new URL(url).port)).toBeLessThan(32768);
  await ask(first.api, "INSERT INTO notes VALUES ('mine')");
  await object(first.api, { method: "PUT", body: "kept" });
  expect(readFileSync(join(dir, ".pulumi-sless/.gitignore"), "utf8")).toBe("*\n");
  for (const args of [PERSIST, ["dev"]]) {
    expect(await run(...args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("another `dev --persist` is running"),
    });
  }

  // In the middle of a deployment, with the program and the provider at work.
  save({ "index.js": program(`setInterval(() => {}, 1000);`) });
  await dev.prints(/changed\. Deploying/);
  await until(() => commandsOf(descendants(dev.pid!)).includes("dynamic-provider"));
  const started = descendants(dev.pid!);
  expect(commandsOf(started)).toMatch(/pulumi-language-nodejs/);
  dev.kill("SIGKILL");
  await until(
    () => stillRunning(started),
    (left) => left.length === 0,
  );

  save({ "index.js": program() });
  dev = run(...PERSIST);
  expect(await ready(dev)).toEqual(first);
  expect([await ask(first.api, "TABLE notes"), await object(first.api)]).toEqual([["seeded", "mine"], "kept"]);

  save({ "sql/1.sql": "CREATE TABLE notes (body text, n int DEFAULT 1);" });
  await dev.prints(/1\.sql was edited after it was applied\. Undo that, or start dev with --reset/);
  expect(await ask(first.api, "TABLE notes")).toEqual(["seeded", "mine"]);
  dev.kill("SIGINT");
  expect((await dev).exitCode).toBe(0);

  const port = await quietPort();
  const third = await ready(run(...PERSIST, "--reset", "--port", String(port)));
  expect(third).toEqual({ ...first, api: first.api.replace(/:\d+/, `:${port}`) });
  expect([await ask(third.api, "TABLE notes"), await object(third.api)]).toEqual([["seeded", 1], "kept"]);

  const other = devProject(files);
  onTestFinished(other.remove);
  expect((await other.run("dev", "--port", String(port))).stderr).toContain(`port ${port} is in use`);
  expect(await other.run("dev", "--reset")).toMatchObject({ exitCode: 2 });
});

const commandsOf = (pids: string[]) =>
  execaSync("ps", ["-ww", "-o", "args=", "-p", pids.join()], { reject: false }).stdout;
