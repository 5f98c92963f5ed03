// What a check, a diff, a write and a refresh do for any type of resource.
import { describe, expect, test } from "vitest";
import { FORWARDER } from "../../../providers/core/state";
import { isKnown, knownOr, UNKNOWN } from "../../../providers/core/unknown";
import { manual } from "../../../src/base/problem";
import { boxes, fail, generated, HERE, markerFor, THERE, tokenOf } from "./boxes";

const refusalOf = (work: Promise<unknown>): Promise<any> =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe("arguments", () => {
  test("are refused all at once, each by its path, before any request", async () => {
    const { stack, calls } = boxes();
    const args = {
      size: 10,
      onDelete: "keep",
      lid: { width: 0, hinge: UNKNOWN },
      sise: 1,
      name: " ",
      timeouts: { create: "soon" },
    };
    expect((await refusalOf(stack.preview("Box a", args))).message.split("\n").sort()).toEqual([
      "lid.width: must be a whole number of 1 or more.",
      'lid: Unrecognized key: "hinge"',
      "name: must not be empty.",
      'onDelete: must be "retain" or "delete".',
      "sise: is not an argument. These are: adopt, colour, endpoint, env, kind, lid, name, namespace, onDelete, shelf, size, timeouts, zone.",
      "size: must be a whole number from 1 to 9.",
      'timeouts.create: must be a duration such as "90s", "15m" or "1h".',
    ]);
    expect(calls).toEqual([]);
  });

  test.for([{ size: 0 }, { size: 1.5 }, { size: "1" }, { label: "mine" }])("refuse %j", async (args) => {
    await expect(boxes().stack.preview("Box a", args)).rejects.toThrow(`${Object.keys(args)}: `);
  });

  test("are cleaned, and an unknown part is no fault", async () => {
    const { stack } = boxes();
    expect(await stack.preview("Box a", { lid: { width: UNKNOWN }, size: UNKNOWN })).toBe("create");
    const saved = await stack.up("Box a", { onDelete: " Retain\n", name: " x ", size: 9, zone: null });
    expect(saved).toMatchObject({ onDelete: "retain", name: "x", size: 9, label: "size 9", isFinished: true });
  });

  test("that are refused go back to the engine as given, which quotes only a plain one", async () => {
    const __sless = { type: "Box", urn: "Box::a", stack: "s", secrets: [["zone"]] };
    const news = { size: 0, zone: 7, __sless };
    const { inputs, failures } = await boxes().stack.provider().check({}, news);
    expect([inputs, failures.map(({ property }) => property)]).toEqual([news, ["size", ""]]);
  });

  test("may include what the last check derived, as ignoreChanges hands it back", async () => {
    const { stack } = boxes();
    const { label, site } = await stack.up("Box a");
    expect(await stack.preview("Box a", { label, site })).toBe("same");
  });

  test("that are secret appear in no message", async () => {
    const { stack, hooks } = boxes();
    const args = {
      zone: "zone-hush-1",
      env: { KEY: "env-hush-22" },
      secrets: [["zone"], ["env", "KEY"], ["lid", "width"]],
    };
    hooks.prepare = ({ refuse }) => refuse("zone", "zone-hush-1 is closed.");
    await expect(stack.preview("Box a", args)).rejects.toThrow(/^zone: \[secret\] is closed\.$/);
    hooks.prepare = undefined;
    hooks.create = () => fail("it failed.", { said: "no env-hush-22 here" });
    await expect(stack.up("Box a", args)).rejects.toThrow("no [secret] here");
  });

  test("that are unknown are taken from what is there, a list as a whole", () => {
    const value = { a: UNKNOWN, b: [1, UNKNOWN], c: { d: UNKNOWN, e: null }, f: 1 };
    expect(isKnown(1, [UNKNOWN])).toBe(false);
    expect(knownOr(value, { a: 2, b: [3], f: 4 })).toEqual({ a: 2, b: [3], c: { e: null }, f: 1 });
  });
});

describe("a name", () => {
  test("is generated from the stack's id, and kept when that changes or the argument goes", async () => {
    const { stack, objects, writes } = boxes();
    stack.config["sless:stackId"] = "one";
    const { name } = await stack.up("Box a");
    expect([name, objects[name].marker]).toEqual([generated("Box a", "one"), markerFor("one", "org/app/test")]);
    await stack.up("Box b", { name: "Mine" });

    stack.config["sless:stackId"] = "two";
    const steps = [
      await stack.preview("Box a"),
      await stack.preview("Box b"),
      await stack.preview("Box b", { name: "mINE" }),
    ];
    expect(steps).toEqual(["same", "same", "same"]);
    expect(await stack.up("Box a", { zone: "b" })).toMatchObject({ name, __sless: { generated: true } });
    expect(writes().slice(2)).toEqual([`delete ${name}`, `create ${name}`]);
  });

  test("that followed from the inputs goes on following them, and one that was given does not", async () => {
    const { stack } = boxes();
    expect((await stack.up("Tag a", { zone: "1" })).name).toBe("tag-1");
    expect((await stack.up("Tag a", { zone: "2" })).name).toBe("tag-2");
    await stack.up("Tag b", { zone: "3", name: "mine" });
    expect((await stack.up("Tag b", { zone: "4" })).name).toBe("mine");
  });

  test("and whatever else is reserved belong to one resource of a run", async () => {
    const { stack } = boxes();
    await stack.command(async () => {
      await stack.preview("Box a", { name: "x", colour: "red" });
      await expect(stack.preview("Box b", { name: "x" })).rejects.toThrow(
        /Box "a" stands for the same object\.\n.*Remove one/,
      );
      await expect(stack.preview("Box b", { colour: "red" })).rejects.toThrow('Box "a" has that colour.');
      await stack.preview("Box a", { name: UNKNOWN });
      await stack.preview("Box b", { name: UNKNOWN });
      await stack.preview("Box c", { name: "x" });
    });
  });
});

describe("a change", () => {
  const first = { name: "x", colour: "red", kind: "a" };

  test.for<[object, string, string[]]>([
    [{}, "same", []],
    [{ colour: "RED" }, "same", []],
    [{ adopt: true }, "same", []],
    [{ onDelete: "retain" }, "update", []],
    [{ size: 2 }, "update", ["observe x", "update x"]],
    [{ zone: "b" }, "replace", ["observe x", "observe x", "delete x", "observe x", "create x"]],
    [{ shelf: "b" }, "replace", ["observe x", "observe x", "delete x", "observe x", "create x"]],
  ])("to %j is the step %s", async ([args, step, requests]) => {
    const { stack, calls } = boxes();
    await stack.up("Box a", first);
    calls.length = 0;
    expect(await stack.preview("Box a", { ...first, ...args })).toBe(step);
    const saved = await stack.up("Box a", { ...first, ...args });
    expect(calls).toEqual(requests);
    expect(saved).toMatchObject({ isFinished: true, ...(step !== "same" && args) });
  });

  test.for([
    ["zone", "replace"],
    ["shelf", "update"],
    ["kind", "update"],
    ["endpoint", "update"],
  ])("of %s to an unknown value is planned as %s, with no request", async ([name, step]) => {
    const { stack, calls } = boxes();
    await stack.up("Box a", first);
    calls.length = 0;
    expect([await stack.preview("Box a", { ...first, [name]: UNKNOWN }), calls]).toEqual([step, []]);
  });

  test("that only a new object could follow is refused, and the type judges the known ones", async () => {
    const { stack, hooks } = boxes();
    await stack.up("Box a", first);
    await expect(stack.preview("Box a", { ...first, kind: "b", size: 2 })).rejects.toThrow(
      /^Box "a": kind cannot change.*\n.*Restore the old value/,
    );
    hooks.validateChange = (changed) => fail(`not ${changed}.`);
    await expect(stack.preview("Box a", { ...first, size: 2, zone: UNKNOWN })).rejects.toThrow("not size,label.");
  });

  test("is left to the engine to name, and in a refresh is neither judged nor claimed", async () => {
    const { stack, hooks } = boxes();
    await stack.up("Box a", first);
    const { id, inputs, outs } = stack.state.get("Box a")!;
    const diffOf = (provider, changes: object) => provider.diff(id, outs, { ...inputs, ...changes });
    await stack.command(async () => {
      await stack.preview("Box a", first);
      expect(await diffOf(stack.provider(), { size: 2 })).toEqual({});
      expect(await diffOf(stack.provider(), { zone: "b" })).toEqual({
        changes: true,
        replaces: ["zone"],
        deleteBeforeReplace: true,
      });
    });

    hooks.validateChange = () => fail("it was judged.");
    await stack.command(async () => {
      expect(await diffOf(stack.provider(), { size: 2 })).toEqual({ changes: true });
      expect(await stack.preview("Box b", first)).toBe("create");
    });
  });

  test("of an object that has gone makes it again, and says so", async () => {
    const { stack, objects } = boxes();
    await stack.up("Box a", first);
    delete objects.x;
    await stack.up("Box a", { ...first, size: 2 });
    expect([objects.x.size, stack.printed]).toEqual([2, 'Box "a": the box "x" was deleted outside Pulumi.']);
  });

  test("has the time that its kind of step was given", async () => {
    const { stack, hooks } = boxes();
    const minutes: number[] = [];
    hooks.observe = ({ deadline }) => minutes.push(Math.round(deadline.remainingMs / 60_000));
    const timeouts = { create: "2m", update: "3m", delete: "4m" };
    await stack.up("Box a", { timeouts });
    await stack.up("Box a", { timeouts, size: 2 });
    await stack.refresh("Box a");
    await stack.destroy();
    await stack.up("Box b");
    expect(minutes).toEqual([2, 3, 3, 4, 1]);
  });

  test("is refused for a state that a newer release has saved", async () => {
    const { stack } = boxes();
    await stack.up("Box a");
    stack.state.get("Box a")!.outs.__sless.format++;
    await expect(stack.preview("Box a")).rejects.toThrow(/newer release.*\n.*Upgrade/);
    await expect(stack.preview("Crate a")).rejects.toThrow("newer release");
  });
});

describe("a step that fails", () => {
  test("before its object exists saves nothing", async () => {
    const { stack, hooks } = boxes();
    hooks.create = () => fail("no room.", { next: "Make some." });
    const error = await refusalOf(stack.up("Box a"));
    expect([error.message, `${error}: ${error.stack}`, error.id]).toEqual([
      'Box "a": no room.\n  Make some.',
      'Box "a": failed.',
      undefined,
    ]);
  });

  test("afterwards is saved with its provider, and the next up carries on, even after a refresh", async () => {
    const { stack, hooks, writes } = boxes();
    hooks.finish = () => fail("it fell.", { said: "a crash" });
    const { id, properties, reasons } = await refusalOf(stack.up("Box a", { name: "x" }));
    expect([id, properties.__provider, reasons]).toEqual([
      "id-x",
      FORWARDER,
      [`Box "a": it fell.\n  a crash\n  More: ${manual("troubleshooting")}`],
    ]);

    hooks.finish = undefined;
    await stack.refresh("Box a");
    await stack.up("Box a", { name: "x" });
    expect([writes(), await stack.preview("Box a", { name: "x" })]).toEqual([["create x", "update x"], "same"]);
  });

  test("prints what the user's code said, and does not save it", async () => {
    const { stack, hooks } = boxes();
    hooks.finish = () => fail("it fell.", { said: "my own words", next: "Lift it.", fromUserCode: true });
    const { reasons } = await refusalOf(stack.up("Box a"));
    expect(reasons).toEqual([`Box "a": it fell.\n  Its output is among the stack's diagnostics.\n  Lift it.`]);
    expect(stack.printed).toContain("my own words");
  });

  test("saves under 12 KB, by emptying the bulkiest values and none that finds the object", async () => {
    const { stack, hooks } = boxes();
    hooks.finish = () => fail("it fell.");
    const long = (length: number) => "a".repeat(length);
    const env = Object.fromEntries(Array.from({ length: 900 }, (_, i) => [`K${i}`, "1"]));
    const args = {
      name: long(4000),
      colour: long(300),
      zone: long(6000),
      env,
      secrets: Object.keys(env).map((key) => ["env", key]),
    };
    const { properties } = await refusalOf(stack.up("Box a", args));

    expect(properties).toMatchObject({
      name: args.name,
      colour: args.colour,
      zone: "",
      __sless: { secrets: [["env"]] },
    });
    expect(properties.env).toEqual({});
    const huge = { name: long(13_000), zone: "short" };
    expect((await refusalOf(stack.up("Box c", huge))).properties).toMatchObject(huge);
    const small = await refusalOf(stack.up("Box b", { env: { A: "1" }, secrets: [["env", "A"]] }));
    expect(small.properties.__sless.secrets).toEqual([["env", "A"]]);
  });
});

describe("a refresh", () => {
  test("names what has changed or needs repair, and the next up undoes it", async () => {
    const { stack, objects, writes } = boxes();
    await stack.up("Box a", { name: "x" });
    await stack.refresh("Box a");
    objects.x.size = 5;
    await stack.refresh("Box a");
    expect(stack.state.get("Box a")!.inputs).toMatchObject({ name: "x", size: 5, site: { endpoint: HERE } });
    await stack.up("Box a", { name: "x" });
    objects.x.repair = "it leaks";
    await stack.refresh("Box a");
    await stack.up("Box a", { name: "x" });

    expect(stack.lines).toEqual([
      'Box "a": size changed outside Pulumi.',
      'Box "a": it leaks; the next `pulumi up` repairs that.',
    ]);
    expect(writes()).toEqual(["create x", "update x", "update x"]);
    delete objects.x;
    expect([await stack.refresh("Box a"), stack.state.size]).toEqual([undefined, 0]);
  });

  test("marks as secret each value that did not come from the program, from then on", async () => {
    const { stack, objects } = boxes();
    const marked = async () => (await stack.refresh("Box a")).__sless.drifted;
    await stack.up("Box a", { name: "x", env: { OWN: "1", DEEP: { a: 1 } } });
    objects.x.env = { OWN: "1", DEEP: { a: 1, b: 2 }, NEW: { c: 3 } };
    const paths = [
      ["env", "DEEP", "b"],
      ["env", "NEW"],
    ];
    expect(await marked()).toEqual(paths);
    objects.x.size = 2;
    expect(await marked()).toEqual(paths);

    objects.x.size = 4;
    const { id, outs, inputs } = stack.state.get("Box a")!;
    const read = (await stack.provider().read(id, outs)).inputs;
    expect(read.env.NEW).toEqual({
      "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
      value: { c: 3 },
    });
    expect([read.env.OWN, read.__sless.urn]).toEqual(["1", inputs.__sless.urn]);

    // Release 0.1.0 kept no list.
    Object.assign(stack.state.get("Box a")!.outs.__sless, { format: 1, drifted: undefined });
    objects.x.size = 3;
    expect(await marked()).toContainEqual(["env", "OWN"]);
  });
});

describe("another place", () => {
  const elsewhere = [{ SLESS_ENDPOINT: THERE }, { SLESS_NAMESPACE: "away" }, { SLESS_TOKEN: tokenOf("bob") }];

  test.for(elsewhere)("%j is saved if it has the same object, and refused otherwise", async (env) => {
    const { stack, objects, writes, hooks } = boxes();
    const { site } = await stack.up("Box a", { name: "x" });
    Object.assign(stack.env, env);
    const refusal = RegExp(
      `"x" was made at ${HERE} \\(namespace home, account ${site.account}\\), and is not found at`,
    );
    objects.x.isLookalike = true;
    await expect(stack.preview("Box a", { name: "x" })).rejects.toThrow(refusal);
    objects.x.isLookalike = false;
    hooks.observe = () => fail("no answer.");
    await expect(stack.preview("Box a", { name: "x" })).rejects.toThrow(/There, no answer\.\n.*Restore the endpoint/);

    hooks.observe = undefined;
    expect((await stack.up("Box a", { name: "x" })).site).not.toEqual(site);
    expect(writes()).toEqual(["create x"]);
  });

  test("to another account, nothing passes for deleted", async () => {
    const { stack, objects, writes } = boxes();
    await stack.up("Box a", { name: "x" });
    stack.env.SLESS_TOKEN = tokenOf("bob");
    expect(await stack.refresh("Box a")).toBeDefined();
    for (const seen of [{ isLookalike: true }, undefined]) {
      objects.x = seen;
      await expect(stack.refresh("Box a")).rejects.toThrow(/account \w{12} does not see it\.\n.*Use a token/);
      await expect(stack.destroy()).rejects.toThrow("does not see it");
    }
    expect(writes()).toEqual(["create x"]);
  });

  test("is refused if it is not set, or if a local cloud confines the run", async () => {
    const { stack, calls } = boxes();
    await stack.up("Box a");
    calls.length = 0;
    stack.env = {};
    await expect(stack.preview("Box a")).rejects.toThrow("endpoint: no endpoint is set.\nno token is set.");
    stack.env = { SLESS_LOCAL: "1", SLESS_ENDPOINT: HERE, SLESS_TOKEN: tokenOf("ada") };
    await expect(stack.preview("Box b")).rejects.toThrow(/is not on this machine\.\n.*Unset SLESS_LOCAL/);
    stack.env.SLESS_ENDPOINT = "http://127.0.0.1:1";
    await expect(stack.destroy()).rejects.toThrow(/confines this run.*\n.*Use another stack/);
    expect(calls).toEqual([]);
  });
});
