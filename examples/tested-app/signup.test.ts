import { Pool } from "pg";
import { createEnvironment } from "pulumi-sless/testing";
import { beforeAll, beforeEach, expect, test } from "vitest";

let url: string;
let db: Pool;

beforeAll(async () => {
  const env = await createEnvironment<typeof import("./index")>({ dir: __dirname });
  url = env.outputs.url;
  db = new Pool({ connectionString: env.outputs.databaseUrl });
  return async () => {
    await db.end();
    await env.destroy();
  };
});

beforeEach(async () => {
  await db.query("TRUNCATE members");
});

const signUp = async (email: string) => (await fetch(url, { method: "POST", body: email })).status;
const members = async () => (await db.query("SELECT email FROM members")).rows;

test("signing up stores the member", async () => {
  expect(await signUp("ada@example.com")).toBe(201);
  expect(await members()).toEqual([{ email: "ada@example.com" }]);
});

test("of two sign-ups at once with one address, one wins", async () => {
  const statuses = await Promise.all([signUp("ada@example.com"), signUp("ADA@example.com")]);
  expect(statuses.sort()).toEqual([201, 409]);
  expect(await members()).toHaveLength(1);
});

test("text that is no address is refused", async () => {
  expect(await signUp("ada")).toBe(400);
  expect(await members()).toEqual([]);
});
