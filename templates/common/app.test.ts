import { createEnvironment, type Environment } from "pulumi-sless/testing";
import { beforeAll, beforeEach, expect, test } from "vitest";

let env: Environment<{ url: string }>;

// Deploys this project to a local cloud, with a real database.
beforeAll(async () => {
  env = await createEnvironment<typeof import("./index")>({ dir: __dirname });
  return env.destroy;
}, 600_000);
beforeEach(() => env.resetData(), 600_000);

test("a note that is posted is stored", async () => {
  const reply = await fetch(env.outputs.url, { method: "POST", body: "Buy tea" });
  expect(reply.status).toBe(201);
  expect(await env.sql("SELECT text FROM notes WHERE id = $1", [2])).toEqual([{ text: "Buy tea" }]);
});

test("each test starts from the seed", async () => {
  expect(await (await fetch(env.outputs.url)).json()).toMatchObject([{ id: 1, text: "Hello from seed.sql" }]);
});
