// A platform of boxes in memory, on which each rule of the lifecycle can be shown alone.
import { z } from "zod";
import type { Definition } from "../../../providers/core/definition";
import { commonFields, derived, field } from "../../../providers/core/fields";
import { generateName, markerOf } from "../../../providers/core/naming";
import { oneOf, text, wholeNumber } from "../../../providers/core/schemas";
import { Problem } from "../../../src/base/problem";
import { DirectEngine } from "../../support/direct-engine";

export const [HERE, THERE] = ["https://here.example.com", "https://there.example.com"];
export const tokenOf = (sub: string) => `e30.${Buffer.from(JSON.stringify({ sub })).toString("base64url")}.x`;
export const markerFor = (stack: string, fullName?: string) => markerOf({ type: "", urn: "", stack, fullName });
export const OURS = markerFor("org/app/test");

const naming = { separator: "-", fallback: "box" } as const;
export const generated = (resource: string, stack = "org/app/test") =>
  generateName(stack, resource.replace(" ", "::"), naming);

const fields = {
  ...commonFields,
  name: field(text.optional(), "replace"),
  size: field(wholeNumber(1, 9).default(1), "update"),
  colour: field(z.string().optional(), "update", { same: (a, b) => a?.toLowerCase() === b?.toLowerCase() }),
  zone: field(z.string().optional(), "replace"),
  shelf: field(z.string().optional(), "replaceIfKnown"),
  kind: field(z.string().optional(), "refuse"),
  onDelete: field(oneOf("retain", "delete").default("delete"), "stateOnly"),
  env: field(z.record(z.string(), z.unknown()).optional(), "update", { secret: true }),
  lid: field(z.strictObject({ width: wholeNumber(1) }).optional(), "update"),
  label: derived<string>("update"),
};

/** `Box` holds no data, `Safe` does, and a `Tag`'s name follows its zone. `objects` go by name. */
export function boxes(objects: Record<string, any> = {}) {
  const calls: string[] = [];
  const hooks: Record<string, ((step: any) => unknown) | undefined> = {};
  const call = async (verb: string, step, name: string) => (calls.push(`${verb} ${name}`), hooks[verb]?.(step));

  const observation = (live, inputs) => ({
    live,
    owner: () => live,
    differences: () => (live.size === inputs.size ? [] : [`size is ${live.size}`, "so it grows"]),
    current: () => ({ values: { size: live.size, env: live.env }, repair: live.repair }),
    isSaved: () => !live.isLookalike,
  });
  const write = async (verb: string, step, { name, size, env }) => {
    await call(verb, step, name);
    objects[name] = { ...objects[name], size, env, marker: step.marker };
    step.checkpoint({ id: `id-${name}`, outputs: {} });
    await hooks.finish?.(step);
    return { id: `id-${name}`, outputs: { isFinished: true } };
  };

  const box: Definition<any, any, any, any> = {
    type: "Box",
    noun: "box",
    timeout: "1m",
    fields,
    naming,
    cloud: {
      arguments: ["endpoint", "namespace"],
      endpoint: ({ sless }) => sless.endpoint ?? fail("no endpoint is set."),
      namespace: ({ sless }, previous) => sless.namespace ?? previous?.namespace ?? "home",
      token: ({ sless }) => sless.token ?? fail("no token is set."),
      connect: (site) => site,
    },
    key: ({ name, shelf }) => `box ${shelf} ${name}`,
    reserves: ({ colour }) => (colour ? [{ key: `colour ${colour}`, because: "has that colour" }] : []),
    async prepare(draft) {
      draft.inputs.label = `size ${draft.inputs.size}`;
      await hooks.prepare?.(draft);
    },
    validateChange: (_step, _inputs, _state, changed) => void hooks.validateChange?.(changed),
    async observe(step, inputs) {
      await call("observe", step, inputs.name);
      return objects[inputs.name] && observation(objects[inputs.name], inputs);
    },
    async create(step, inputs) {
      const rival = await hooks.race?.(step);
      return rival ? observation(rival, inputs) : write("create", step, inputs);
    },
    update: (step, inputs) => write("update", step, inputs),
    async delete(step, { name, onDelete, __sless }) {
      if (onDelete === "retain" || __sless.unproven === "idle") return { kept: `kept ${name}.` };
      await call("delete", step, name);
      delete objects[name];
    },
  };
  const types = [
    box,
    { ...box, type: "Safe", noun: "safe", holdsData: true },
    { ...box, type: "Tag", naming: { ...naming, follow: ({ zone }) => zone && `tag-${zone}` } },
  ];
  const stackNamed = (name?: string) =>
    new DirectEngine(types, { SLESS_ENDPOINT: HERE, SLESS_TOKEN: tokenOf("ada") }, name);
  const writes = () => calls.filter((one) => !one.startsWith("observe"));
  return { stack: stackNamed(), stackNamed, objects, calls, writes, hooks, types };
}

export function fail(message: string, details = {}): never {
  throw new Problem(message, details);
}
