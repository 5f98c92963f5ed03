// Who may have an object that exists, and what may become of it.
import { describe, expect, test, vi } from "vitest";
import { UNKNOWN } from "../../../providers/core/unknown";
import { boxes, fail, generated, HERE, markerFor, OURS } from "./boxes";

const MADE_UP = generated("Box a");
const OLD_MARKER = OURS.split("-")[0];
const rows = { contents: "holds rows" };

describe("a name that is taken", () => {
  test.for<[string, object, object, "deleted" | "left" | "kept"]>([
    ["our generated name", {}, {}, "deleted"],
    ["our marker", { name: "x" }, { marker: OURS }, "deleted"],
    ["our marker on its parent", { name: "x" }, { parent: { key: "other", marker: OURS } }, "deleted"],
    ["adopt, whoever made it", { name: "x", adopt: true }, { marker: markerFor("other"), ...rows }, "deleted"],
    ["our generated name, with contents", {}, rows, "left"],
    ["our marker, with contents", { name: "x" }, { marker: OURS, ...rows }, "left"],
    ["a marker of release 0.1.0", { name: "x" }, { marker: OLD_MARKER }, "left"],
    ["contents that are suspended", {}, { ...rows, idle: true }, "kept"],
  ])("is taken over by %s", async ([, args, object, fate]) => {
    const name = (args as any).name ?? MADE_UP;
    const { stack, writes } = boxes({ [name]: { size: 1, ...object } });
    await stack.preview("Box a", args);
    const announced = stack.printed;
    await stack.up("Box a", args);
    await stack.up("Box a", { ...args, size: 2 });
    await stack.up("Box a", { ...args, size: 2, timeouts: { update: "2m" } });
    await stack.destroy();

    expect(writes()).toEqual([`update ${name}`, `update ${name}`, ...(fate === "deleted" ? [`delete ${name}`] : [])]);
    const [will, does] =
      "adopt" in args ? ["adopt", "adopting the box"] : ["take over the existing box", "taking over the existing box"];
    const it = "contents" in object ? " It holds rows, and" : " It";
    const never = fate === "kept" ? "delete" : "delete or suspend";
    const caveat =
      fate === "deleted"
        ? ""
        : `${it} may be another stack's, so this one will never ${never} it, unless you set adopt: true.`;
    expect(announced).toBe(`Box "a": will ${will} "${name}", which matches the arguments.${caveat}`);
    expect(stack.lines).toContain(`Box "a": ${does} "${name}".${caveat}`);
    expect(stack.printed.includes(`left the box "${name}" as it is`)).toBe(fate === "left");
    expect(stack.printed.includes(`give it adopt: true, name: "${name}".`)).toBe(fate !== "deleted");
  });

  test.for<[string, object, object, RegExp]>([
    ["no sign", { name: "x" }, {}, /"x" already exists, and nothing shows.*\n.*set adopt: true/],
    [
      "another's marker",
      { name: "x" },
      { marker: markerFor("other") },
      /another stack\.\n.*Choose another name.*name: "x"/,
    ],
    ["that, under our generated name", {}, { marker: markerFor("other") }, /another stack\.\n.*set sless:stackId/],
    [
      "a copy of our id",
      {},
      { marker: markerFor("org/app/test", "b") },
      /stackId is "org\/app\/test" too.*\n.*config rm/,
    ],
    ["another's parent", { name: "x" }, { parent: { key: "other", marker: markerFor("other") } }, /nothing shows/],
  ])("is refused with %s", async ([, args, object, message]) => {
    const { stack, writes } = boxes({ x: object, [MADE_UP]: object });
    await expect(stack.preview("Box a", args)).rejects.toThrow(message);
    await expect(stack.up("Box a", args)).rejects.toThrow(message);
    expect([writes(), stack.state.size]).toEqual([[], 0]);
  });

  test("by someone who was quicker is judged like any other", async () => {
    const { stack, hooks, writes } = boxes();
    hooks.race = () => ({ marker: markerFor("other") });
    await expect(stack.up("Box a")).rejects.toThrow("marker of another stack");
    expect(writes()).toEqual([]);
  });

  test("is proof in a throwaway stack, which adopts nothing", async () => {
    const { stack, objects } = boxes({ [MADE_UP]: rows });
    stack.config["sless:throwaway"] = "true";
    await expect(stack.up("Box a", { name: MADE_UP, adopt: true })).rejects.toThrow(/adopt: a test environment/);
    await stack.up("Box a");
    await stack.destroy();
    expect(objects).toEqual({});
  });

  test("is the stack's to delete after one up with adopt, and cannot be replaced before it", async () => {
    const { stack, objects } = boxes({ [MADE_UP]: { marker: OLD_MARKER } });
    await stack.up("Box a");
    await expect(stack.up("Box a", {}, { replace: true })).rejects.toThrow(/cannot be replaced: it may be another/);
    await expect(stack.up("Box a", { zone: "b" })).rejects.toThrow(/cannot be replaced: it may be another/);
    await stack.up("Box a", { adopt: true });
    await stack.destroy();
    expect(objects).toEqual({});
  });
});

describe("a part of something", () => {
  const part = { parent: { key: "box undefined whole" } };
  const upBoth = (stack, whole: object) =>
    stack.command(async () => {
      await stack.up("Box whole", { name: "whole", ...whole });
      return (await stack.up("Box a", { name: "x" })).__sless.unproven;
    });

  test("that this run has made is ours", async () => {
    expect(await upBoth(boxes({ x: part }).stack, {})).toBeUndefined();
  });

  test("that may be another stack's may be so too, unless that was suspended", async () => {
    expect(await upBoth(boxes({ x: part, whole: { marker: OURS, ...rows } }).stack, {})).toBe("live");
    expect(await upBoth(boxes({ x: part, whole: { marker: OURS, ...rows, idle: true } }).stack, {})).toBeUndefined();
  });

  test("that was adopted is not, even once the program no longer says so", async () => {
    const { stack } = boxes({ x: part, whole: {} });
    await expect(upBoth(stack, { adopt: true })).rejects.toThrow("nothing shows");
    await expect(upBoth(stack, {})).rejects.toThrow("nothing shows");
  });

  test("that is only planned is not", async () => {
    const { stack } = boxes({ x: part });
    await stack.command(async () => {
      await stack.preview("Box whole", { name: "whole" });
      await expect(stack.preview("Box a", { name: "x" })).rejects.toThrow("nothing shows");
    });
  });
});

describe("adopt", () => {
  test("needs a name, and an object of that name", async () => {
    const { stack, writes, hooks, objects } = boxes();
    await expect(stack.preview("Box a", { adopt: true })).rejects.toThrow(/^name: is required with adopt/);
    await expect(stack.preview("Box a", { adopt: true, name: "x" })).rejects.toThrow(`no box "x" to adopt at ${HERE}`);
    objects.x = {};
    hooks.observe = () => stack.lines.length > 0 && delete objects.x;
    await expect(stack.up("Box a", { adopt: true, name: "x" })).rejects.toThrow("Nothing was created");
    expect(writes()).toEqual([]);
  });

  test("says how the object differs, and that some arguments are unknown", async () => {
    const { stack } = boxes({ x: { size: 3 } });
    await stack.preview("Box a", { adopt: true, name: "x", zone: UNKNOWN });
    expect(stack.printed).toMatch(
      /differs from the arguments: size is 3; so it grows\. Some of them are not known yet\.$/,
    );
  });

  test("makes the object anew in a replacement", async () => {
    const { stack, writes } = boxes({ x: {} });
    await stack.up("Box a", { adopt: true, name: "x" });
    await stack.up("Box a", { adopt: true, name: "x", zone: "b" });
    expect(writes()).toEqual(["update x", "delete x", "create x"]);
  });
});

describe("a replacement", () => {
  test.for([
    ["Safe a", {}, "holds data"],
    ["Box a", rows, "holds rows"],
  ] as const)("of %s is refused if it would lose something", async ([resource, more, why]) => {
    const { stack, objects, writes } = boxes();
    await stack.up(resource, { name: "x" });
    Object.assign(objects.x, more);
    await expect(stack.up(resource, { name: "x" }, { replace: true })).rejects.toThrow(`be replaced: it ${why}.`);
    await expect(stack.up(resource, { name: "x", zone: "b" })).rejects.toThrow("Run without --replace");
    expect(writes()).toEqual(["create x"]);
  });

  test("of data that has gone already is not", async () => {
    const { stack, objects } = boxes();
    await stack.up("Safe a", { name: "x" });
    delete objects.x;
    // Without the program's word of the state, the delete is the last guard.
    await expect(stack.up("Safe a", { name: "x" }, { replace: true })).rejects.toThrow("cannot be replaced");
    await expect(stack.preview("Safe a", { name: "x", zone: "b" })).resolves.toBe("replace");
  });

  test("of what may be another stack's is refused by the check, or else by the delete", async () => {
    const { stack, writes } = boxes({ x: { marker: OLD_MARKER } });
    await stack.up("Box a", { name: "x" });
    const replace = (args: object) => stack.up("Box a", args, { replace: true });
    await expect(replace({ name: "x" })).rejects.toThrow(/^the box "x" cannot be replaced: it may be another/);
    await expect(replace({ name: "x", isStateUnread: true })).rejects.toThrow(/^Box "a": .*it may be another/);
    expect(writes()).toEqual(["update x"]);
  });

  test("of a resource that was renamed with an alias deletes its object", async () => {
    const { stack, writes } = boxes();
    await stack.up("Box a", { name: "x" });
    stack.state.set("Box b", stack.state.get("Box a")!);
    await stack.up("Box b", { name: "x", zone: "2" });
    expect(writes()).toEqual(["create x", "delete x", "create x"]);
  });

  test("fails if the old object is kept, since the new one would be that again", async () => {
    const { stack } = boxes();
    await stack.up("Box a", { name: "x", onDelete: "retain" });
    await expect(stack.up("Box a", { name: "x", zone: "b" })).rejects.toThrow("it cannot be replaced: kept x.");
  });

  test("under a name that cannot be had is refused before the delete", async () => {
    const { stack, writes } = boxes({ y: {} });
    await stack.up("Box a", { name: "x" });
    await expect(stack.up("Box a", { name: "y" })).rejects.toThrow('"y" already exists');
    expect(writes()).toEqual(["create x"]);
  });
});

describe("a resource that leaves as another comes", () => {
  async function swap(before: object, after: object, entry: object = {}, resource = "Safe b") {
    const world = boxes();
    const old = await world.stack.up("Safe a", before);
    const leaving = [{ ...old, hasNamesake: false, ...entry }];
    return { ...world, leaving, preview: () => world.stack.preview(resource, { ...after, leaving }) };
  }

  test("goes on with its object if the name is the same, and that is not deleted", async () => {
    const { stack, objects, leaving, writes } = await swap({ name: "x" }, {});
    Object.assign(objects.x, rows, { marker: undefined });
    await stack.command(async () => {
      await stack.up("Safe b", { name: "x", leaving });
      await stack.destroy("Safe a");
    });
    expect(stack.printed).toContain('not deleting "x", which is now Safe "b".');
    await stack.destroy();
    expect(writes()).toEqual(["create x", "update x", "delete x"]);
  });

  test("does not launder an object that may be another stack's", async () => {
    const { stack, objects } = boxes({ x: { marker: OURS, ...rows } });
    const leaving = [await stack.up("Safe a", { name: "x" })];
    await stack.up("Safe b", { name: "x", leaving });
    await stack.destroy("Safe b");
    expect(objects.x).toBeDefined();
  });

  test.for<[string, object, object, object]>([
    ["its data would be deleted", {}, {}, {}],
    [
      "its name is asked for on another instance",
      { name: "x", onDelete: "retain" },
      { name: "x", shelf: "2" },
      { hasNamesake: true, instanceId: "1" },
    ],
  ])("is refused if %s", async ([, before, after, entry]) => {
    const { preview, hooks, objects } = await swap(before, after, entry);
    hooks.observe = () => delete objects.x;
    await expect(preview()).rejects.toThrow(
      /new, empty safe, while Safe "a" leaves[^]*aliases: \[{ name: "a" }\][^]*mean to swap/,
    );
  });

  test("is refused for the loss of anything else that leaves with it", async () => {
    const { preview, leaving } = await swap({ onDelete: "retain" }, {});
    leaving.push({ ...leaving[0], onDelete: "delete", __sless: { ...leaving[0].__sless, type: "Box" } });
    await expect(preview()).rejects.toThrow("mean to swap");
  });

  test("is told to name its old parent if only that has changed", async () => {
    const { stack, leaving } = await swap({ name: "x" }, {});
    stack.state.clear();
    await expect(stack.preview("Safe a", { leaving })).rejects.toThrow("aliases: [{ parent: its old parent }]");
  });

  test("is no swap if the new object exists, or the stack is a throwaway", async () => {
    const { preview, objects, stack } = await swap({}, { name: "y" });
    stack.config["sless:throwaway"] = "true";
    expect(await preview()).toBe("create");
    stack.config = {};
    objects.y = { marker: OURS };
    expect(await preview()).toBe("create");
  });

  test.for(["x", "x-2"])("knows its object by the name %s, when the platform added a counter", async (name) => {
    const { preview, stack, calls } = await swap({ name: "x" }, { name }, { name: "x-2" });
    calls.length = 0;
    expect([await preview(), calls, stack.printed]).toEqual(["create", [], ""]);
  });

  test("gets a warning if its data is kept", async () => {
    const { preview, stack } = await swap({ onDelete: "retain" }, {});
    await preview();
    expect(stack.printed).toMatch(/^Safe "b": warning: this would be a new, empty safe.*rename each of its children/);
  });

  test.for<[string, object, object, string?]>([
    ["holds no data", {}, {}, "Box b"],
    ["has a namesake elsewhere in the program", {}, { hasNamesake: true }],
    ["has a name that is not known yet", { name: UNKNOWN }, {}],
    ["may be the same, on an instance that is not known yet", { name: "x", shelf: UNKNOWN }, { hasNamesake: true }],
    ["was on another local cloud", {}, { site: { local: "other" } }],
  ])("passes in silence if it %s", async ([, after, entry, resource]) => {
    const { preview, stack } = await swap({ name: "x" }, after, entry, resource);
    expect([await preview(), stack.printed]).toEqual(["create", ""]);
  });
});

describe("a preview that cannot look", () => {
  test.for([
    [0, 2],
    [6000, 1],
  ])("says so, and after a failure that took %i ms has asked %i times", async ([ms, times]) => {
    const { stack, hooks, calls } = boxes();
    hooks.observe = ({ deadline }) => {
      vi.spyOn(deadline, "remainingMs", "get").mockReturnValue(deadline.remainingMs - ms);
      fail("no answer.");
    };
    await stack.command(async () => [await stack.preview("Box a"), await stack.preview("Box b")]);
    expect(stack.lines[0]).toMatch(/will take over an existing box is unverified: no answer\.$/);
    expect(calls).toHaveLength(times);
  });

  test("does not hide a mistake of our own", async () => {
    const { stack, hooks } = boxes();
    hooks.observe = () => JSON.parse("{");
    await expect(stack.preview("Box a")).rejects.toThrow(/^Box "a": .*JSON/);
  });
});
