import { randomUUID } from "node:crypto";
import type { NubesApi } from "../../../src/clients/nubes/api";
import { SYSTEM_DATABASES } from "../../../src/clients/nubes/assumptions";
import { createDatabase, deleteDatabase } from "../../../src/clients/nubes/members";
import { type Database, databasesOf, named, usersOf } from "../../../src/clients/nubes/outputs";
import { type Instance, sameName } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Observation, Step } from "../../core/definition";
import { knownOr } from "../../core/unknown";
import { settleOnDelete } from "../shared/cloud";
import { asParent, keptWhileSuspended, memberOf, running } from "../shared/member";
import { databaseFields, type DatabaseInputs } from "./fields";

interface DatabaseOutputs {
  name: string;
  generation: string;
}

export const database = memberOf<DatabaseInputs, DatabaseOutputs, Database>({
  type: "nubes.PostgresDatabase",
  noun: "database",
  fields: databaseFields,
  holdsData: true,
  reservedNames: SYSTEM_DATABASES,
  settleOnDelete,
  observation,

  async find(_api, instance, inputs, isInState) {
    // Where the instance does not list its databases, the state's word stands.
    const databases = databasesOf(instance) ?? (isInState ? [{ name: inputs.name }] : undefined);
    if (!databases && inputs.adopt) {
      throw new Problem(
        `the instance does not list its databases, so there is no telling whether "${inputs.name}" is there to adopt.`,
        { next: "Nothing was changed. Run `reconcile` on the instance in the Nubes console, and try again." },
      );
    }
    return named(databases, inputs.name);
  },

  async create(api, instance, inputs) {
    const users = usersOf(instance);
    const owner = named(users ?? [{ name: inputs.owner }], inputs.owner);
    if (!owner) {
      throw new Problem(`owner: the instance "${instance.name}" has no user "${inputs.owner}".`, {
        next: `Pass a PostgresUser's name output. Its users are: ${users?.map(({ name }) => name).join(", ") || "none"}.`,
      });
    }
    const created = await createDatabase(api, instance, { name: inputs.name, owner: owner.name });
    return created.existed ? { existing: created } : { outputs: { name: created.name, generation: randomUUID() } };
  },

  async update(_step, inputs, live, saved) {
    refuseOtherOwner(live, inputs);
    return { name: live.name, generation: saved?.generation ?? randomUUID() };
  },

  async delete(step, found, saved, live) {
    if (!live) return;
    if (saved.onDelete !== "delete") return { kept: `kept the database "${live.name}", with its data.` };
    const instance = await running(step, found);
    return instance ? deleteDatabase(step.api, instance, live.name) : keptWhileSuspended("database", live.name);
  },
});

function observation(
  { say }: Step<NubesApi>,
  inputs: DatabaseInputs,
  instance: Instance,
  live: Database,
): Observation<DatabaseInputs, DatabaseOutputs, Database> {
  return {
    live,
    // Nubes does not show whether a database has tables.
    owner: () => ({ parent: asParent(instance), contents: "holds data" }),
    differences() {
      refuseOtherOwner(live, knownOr(inputs, live));
      return [];
    },
    current(saved) {
      if (live.owner && !sameName(live.owner, saved.owner)) {
        say(`its owner is now "${live.owner}", which Nubes has no way to change back.`);
      }
      return { values: {} };
    },
  };
}

function refuseOtherOwner(live: Database, { owner }: DatabaseInputs): void {
  if (!live.owner || sameName(live.owner, owner)) return;
  throw new Problem(
    `the database "${live.name}" is owned by "${live.owner}", and Nubes cannot change that to "${owner}".`,
    {
      next: `Nothing was changed. Set owner to "${live.owner}", or choose another name.`,
    },
  );
}
