// Generated from the tables of fields: each field that is updated in place is changed alone, and then the resource is used.
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { type Fields, namesOf } from "../../../providers/core/fields";
import { types } from "../../../providers/types";
import { startWorld } from "../../support/direct";
import { nubesSubjects } from "./nubes";
import { slessSubjects } from "./sless";
import type { Deployed, Subject } from "./subject";

const subjects: Record<string, Subject> = { ...slessSubjects, ...nubesSubjects };

const tables = (types as { type: string; fields?: Fields }[])
  .map(({ type, fields = {} }) => ({ type, updatable: namesOf(fields, ({ onChange }) => onChange === "update") }))
  .filter(({ updatable }) => updatable.length > 0);

test.for(tables)("$type has a sample for each field that can be updated", ({ type, updatable }) => {
  expect(Object.keys(subjects[type]?.samples ?? {}).sort()).toEqual(updatable.toSorted());
});

test.concurrent.for(tables)("$type works after a change of each field alone", async ({ type, updatable }) => {
  await using world = await startWorld();
  const { stack } = world;
  const { setUp, use, samples } = subjects[type]!;
  const deploy = async (resource: string, args: object): Promise<Deployed> => {
    const deployed = { world, resource, args, outputs: await stack.up(resource, args) };
    await use(deployed);
    return deployed;
  };
  let deployed = await deploy(`${type} subject`, await setUp(world));

  for (const [field, { startsFrom, change, follows = [], refused, check }] of Object.entries(samples)) {
    if (startsFrom) deployed = await deploy(`${type} ${field}`, startsFrom);
    const { resource } = deployed;
    try {
      const args = { ...deployed.args, ...(typeof change === "function" ? await change(deployed) : change) };
      const { id, inputs: before } = stack.state.get(resource)!;
      if (refused) {
        await expect(stack.up(resource, args)).rejects.toThrow(refused);
        await use(deployed);
      } else {
        expect(await stack.preview(resource, args)).toBe("update");
        deployed = await deploy(resource, args);
        const after = stack.state.get(resource)!.inputs;
        const changed = updatable.filter((name) => !isDeepStrictEqual(before[name], after[name]));
        expect(changed.sort()).toEqual([field, ...follows].sort());
      }
      await check?.(deployed);
      await stack.refresh(resource);
      expect([stack.state.get(resource)!.id, await stack.preview(resource, deployed.args)]).toEqual([id, "same"]);
    } catch (error: any) {
      error.message = `after a change of ${field}: ${error.message}`;
      throw error;
    }
  }
});
