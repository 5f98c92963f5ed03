import { describe, expect } from "vitest";
import { UNKNOWN } from "../../../providers/core/unknown";
import { test, type World } from "../../support/direct";

const JOB = "sless.Job seed";

const deploy = async ({ stack, code }: World, expression = "event", more = {}) =>
  (await stack.up("sless.Function api", { sourceDir: code(expression), ...more })).name;

describe.concurrent("a job", () => {
  test("runs once for each change, and for nothing else", async ({ world }) => {
    const { stack, count } = world;
    const args = { function: await deploy(world), event: { a: 1, b: "Привет" }, rerunOn: ["v1"] };
    expect((await stack.up(JOB, args)).message).toContain('{"a":1,"b":"Привет"}');
    await stack.up(JOB, { ...args, event: { b: "Привет", a: 1 }, timeouts: { update: "1m" } });
    expect(count("job")).toBe(1);
    await stack.up(JOB, { ...args, rerunOn: ["v2"] });
    await stack.up(JOB, { ...args, rerunOn: ["v2"], event: null });
    expect(count("job")).toBe(3);
  });

  test("is not run again for a change that a crashed run had already started", async ({ world }) => {
    const { stack, count } = world;
    const args = { function: await deploy(world), rerunOn: [1] };
    await stack.up(JOB, args);
    const saved = structuredClone(stack.state.get(JOB)!);
    await stack.up(JOB, { ...args, rerunOn: [2] });
    stack.state.set(JOB, saved);
    await stack.refresh(JOB);
    await stack.up(JOB, { ...args, rerunOn: [2] });
    expect(count("job")).toBe(2);
  });

  test("that is disabled is created with run_id 0, and runs when enabled", async ({ world }) => {
    const { stack, sless, count } = world;
    const args = { function: await deploy(world) };
    const { name } = await stack.up(JOB, { ...args, enabled: false });
    expect([(await sless.get(`jobs/${name}`)).json.run_id, count("job")]).toEqual([0, 0]);
    expect((await stack.up(JOB, args)).phase).toBe("Succeeded");
  });

  test("that failed shows its output without secrets, stays, and is run again by the next up", async ({ world }) => {
    const { stack, count } = world;
    const secretly = { env: { DSN: "hunter2-in-env" }, secrets: [["env", "DSN"]] };
    const name = await deploy(
      world,
      "{ x: (() => { throw new Error(`no table; ${process.env.DSN} ${event.key}`) })() }",
      secretly,
    );
    const args = { function: name, event: { key: "hunter2-in-event" }, secrets: [["event"]] };
    const error = await stack.up(JOB, args).catch((error) => error);
    expect(stack.printed).toContain("no table; [secret] [secret]");
    expect(error.reasons.join()).not.toContain("no table");

    await stack.refresh(JOB);
    await deploy(world, '"mended"');
    expect((await stack.up(JOB, args)).message).toContain("mended");
    expect(count("job")).toBe(2);
  });

  test("that the platform cleaned up does not run again", async ({ world }) => {
    const { stack, cloud, sless } = world;
    const args = { function: await deploy(world) };
    const { name } = await stack.up(JOB, args);
    cloud.control.sless.cleanUpJob(sless.namespace, name);
    await sless.gone(`jobs/${name}`);
    expect((await stack.refresh(JOB)).phase).toBe("Succeeded");
    expect(await stack.preview(JOB, args)).toBe("same");
    await stack.destroy();
  });

  test("that went before its end was seen is not guessed at", async ({ world }) => {
    const { stack, cloud, sless } = world;
    const args = { function: await deploy(world), name: "seed" };
    cloud.control.inject("job-stuck-running");
    await expect(stack.up(JOB, { ...args, timeouts: { create: "3s" } })).rejects.toThrow("gave up");
    await sless.delete("jobs/seed");
    await sless.gone("jobs/seed");
    await expect(stack.up(JOB, args)).rejects.toThrow("may or may not have done its work");
    expect((await stack.up(JOB, { ...args, rerunOn: [1] })).phase).toBe("Succeeded");
  });

  test("of another stack is not taken for ours, though its arguments are the same", async ({ world }) => {
    const args = { function: await deploy(world), name: "seed" };
    await world.stack.up(JOB, args);
    await expect(world.otherStack().up(JOB, args)).rejects.toThrow("already exists");
    expect(await world.stack.preview(JOB, { ...args, name: UNKNOWN })).toBe("update");
  });

  test("that is adopted does not run again", async ({ world }) => {
    const { stack, sless, count } = world;
    const args = { function: await deploy(world), name: "seed", adopt: true, event: { other: true } };
    await sless.post("jobs", { name: "seed", function: args.function, run_id: 1 });
    await sless.reaches("jobs/seed", "Succeeded");
    await stack.up(JOB, args);
    await stack.refresh(JOB);
    expect([await stack.preview(JOB, args), count("job")]).toEqual(["same", 1]);
  });
});
