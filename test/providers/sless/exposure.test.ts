// On a platform that gives every function a URL, with or without a trigger.
import { describe, expect } from "vitest";
import { encode } from "../../../src/pod/protocol/sql";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { first, newDatabase } from "../../pod/tasks/migrations/databases";
import { startWorld, test, World } from "../../support/direct";
import { until } from "../../support/until";

const FN = "sless.Function report";

const post = ({ cloud, sless }: World, name: string, body: object) =>
  fetch(`${cloud.env.SLESS_ENDPOINT}/fn/${sless.namespace}/${name}`, { method: "POST", body: JSON.stringify(body) });

describe.concurrent.for([{ faults: ["A6"] }, { faults: ["A6", "aws-event"] }])("with $faults", ({ faults }) => {
  const guesses = [{}, { runKey: "" }, { runKey: `sless-run-key-${"0".repeat(48)}` }];

  test("only its job runs the migrations' function", async () => {
    let refusals = 0;
    const onLog = ({ text }) => (refusals += Number(text.includes("lacks this function's key")));
    await using world = new World(await startLocalCloud({ faults, onLog }));
    const db = await newDatabase();
    const args = { code: { kind: "migrations", dir: world.code(first) }, unpublished: true };
    const { name } = await world.stack.up(FN, args);
    const live = (await world.sless.get(`functions/${name}`)).json;
    await world.sless.put(`functions/${name}`, { ...live, env_vars: { ...live.env_vars, MIGRATIONS_URL: db.url } });

    for (const guess of guesses) {
      // The pod prints its refusal and exits, so some calls find none.
      const before = refusals;
      await until(async () => (await post(world, name, guess)) && refusals > before);
    }
    expect(await db.column("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
    await world.stack.up("sless.Job schema", { function: name, databaseUrl: db.url });
    expect(await db.ledger()).toEqual(Object.keys(first));
  });

  test("no call has the SQL runner connect", async () => {
    await using world = await startWorld(...faults);
    const { name } = await world.stack.up(FN, { code: { kind: "sql" }, unpublished: true });
    await until(() => world.count("pod-start"));
    const request = encode({ op: "revoke" });
    for (const guess of guesses) {
      const reply = await post(world, name, { id: "1", request, ...guess });
      expect(await reply.text()).toContain("lacks this function's key");
    }
  });
});

describe.concurrent("a function with no HTTP trigger", () => {
  test.for(["handler.js", "handler.go"])("in %s fails every up, and is not left callable", async (file) => {
    await using world = await startWorld("A6");
    const args = {
      name: "report",
      sourceDir: world.code({ [file]: file.endsWith(".go") ? "package handler" : "exports.handle = () => 1;" }),
      unpublished: true,
    };
    for (let count = 0; count < 2; count++) {
      await expect(world.stack.up(FN, args)).rejects.toThrow(/no HTTP trigger, yet .* anyone[^]*has been deleted/);
      expect((await world.sless.call("report")).status).toBe(404);
    }
    await world.stack.destroy();
  });

  test("that an earlier release left callable is closed, unless another stack has published it", async () => {
    await using world = await startWorld("A6");
    const args = { name: "report", sourceDir: world.code() };
    await world.stack.up(FN, args);
    await world.sless.post("triggers", { name: "theirs", type: "http", function: "report" });
    await world.stack.up(FN, { ...args, unpublished: true });
    await world.stack.up(FN, args);
    await world.sless.delete("triggers/theirs");
    await world.sless.gone("triggers/theirs");
    await world.stack.up(FN, { ...args, sourceDir: world.code('"v2"') });
    await world.sless.answers("report");

    await expect(world.stack.up(FN, { ...args, unpublished: true })).rejects.toThrow("has been deleted");
    expect((await world.sless.call("report")).status).toBe(404);
  });

  test("is not deleted for a reply that every name gets", async ({ world }) => {
    const reply = { status: 500, body: { error: "overloaded" } };
    world.cloud.control.inject({ id: "odd", intercept: [{ api: "sless", path: /^\/fn\//, times: Infinity, reply }] });
    const args = { name: "report", sourceDir: world.code(), unpublished: true, timeouts: { create: "8s" } };
    await expect(world.stack.up(FN, args)).rejects.toThrow("to show that it is not public");
    expect(await world.sless.list("functions")).toHaveLength(1);
  });
});
