import { randomUUID } from "node:crypto";
import type { NubesApi } from "../../../src/nubes/api";
import { SYSTEM_DATABASES } from "../../../src/nubes/assumptions";
import { carriesMarker } from "../../../src/nubes/instances";
import { createDatabase, deleteDatabase } from "../../../src/nubes/members";
import { type Database, databasesOf, named, usersOf } from "../../../src/nubes/outputs";
import { sameName } from "../../../src/nubes/wire";
import { Problem } from "../../../src/problem";
import { oneOf } from "../../core/arguments";
import type { Definition } from "../../core/definition";
import { takeOver } from "../../core/ownership";
import type { Saved } from "../../core/state";
import { knownOr } from "../../core/unknown";
import { howToRecover, instanceId, type OnDelete, refuseChanges, settleOnDelete } from "./common";
import {
  awake,
  checkNewName,
  hostOf,
  idOf,
  keepIfUnderWay,
  keptAsleep,
  member,
  type MemberInputs,
  memberName,
  mustBeAwake,
  mustHost,
} from "./member";

interface DatabaseInputs extends MemberInputs {
  owner: string;
  onDelete: OnDelete;
}

interface DatabaseOutputs {
  name: string;
  generation: string;
}

/** It never replaces: an `owner` that is unknown for a moment would otherwise cascade into dropping the data. */
export const database: Definition<DatabaseInputs, DatabaseOutputs, Database, NubesApi> = {
  ...member("database"),
  type: "nubes.PostgresDatabase",
  schema: {
    name: memberName.optional(),
    instanceId,
    owner: memberName,
    onDelete: oneOf("retain", "delete").optional(),
  },
  updatedBy: ["instanceId", "owner"],
  saves: ["onDelete"],
  equivalent: (property, saved, inputs) => property === "owner" && sameName(saved.owner, inputs.owner),

  prepare(draft) {
    checkNewName(draft, "database", SYSTEM_DATABASES);
    settleOnDelete(draft, "retain");
  },
  vet: (_step, _inputs, _saved, changed) => refuseChanges("database", changed),

  async find(step, inputs) {
    const databases = databasesOf(await mustHost(step, inputs));
    if (databases || !inputs.adopt) return named(databases, inputs.name);
    throw new Problem(
      `the instance does not list its databases, so there is no telling whether "${inputs.name}" is there to adopt.`,
      {
        next: "Nothing was changed. Run `reconcile` on the instance in the Nubes console, and try again.",
      },
    );
  },

  compare(_step, live, inputs) {
    refuseOtherOwner(live, knownOr(inputs, live));
    return [];
  },

  async create(step, inputs) {
    const instance = await mustBeAwake(step, inputs);
    const users = usersOf(instance);
    const owner = named(users ?? [{ name: inputs.owner }], inputs.owner);
    if (!owner) {
      throw new Problem(`owner: the instance "${instance.name}" has no user "${inputs.owner}".`, {
        next: `Pass a PostgresUser's name output. Its users are: ${users?.map(({ name }) => name).join(", ") || "none"}.`,
      });
    }
    const created = await createDatabase(step.api, instance, { name: inputs.name, owner: owner.name }).catch(
      keepIfUnderWay(step, "database", instance, inputs),
    );
    if (!created.existed) return { id: idOf(inputs), outputs: { name: created.name, generation: randomUUID() } };
    await takeOver(step, database, inputs, () => database.isMarked(step, created, inputs));
    return database.update(step, inputs, created);
  },

  async update({ run }, inputs, live, saved) {
    refuseOtherOwner(live, inputs);
    const earlier = run.recall(database.key(inputs));
    const kept = saved ?? (earlier?.fate === "kept" ? (earlier.saved as Saved<DatabaseOutputs>) : undefined);
    return { id: idOf(inputs), outputs: { name: live.name, generation: kept?.generation ?? randomUUID() } };
  },

  async refresh({ say }, live, saved) {
    if (live.owner && !sameName(live.owner, saved.owner))
      say(`its owner is now "${live.owner}", which Nubes has no way to change back.`);
    return { values: {} };
  },

  async remove(step, live, saved) {
    const found = await hostOf(step, saved);
    if (!found || !live) return;
    if (saved.onDelete !== "delete") {
      const provablyOurs = saved.__sless.generated || carriesMarker(found, step.marker);
      step.say(`kept the database "${live.name}", with its data. ${howToRecover(provablyOurs)}`);
      return "kept";
    }
    const instance = await awake(step, found);
    return instance ? deleteDatabase(step.api, instance, live.name) : keptAsleep(step, "database", live.name);
  },
};

function refuseOtherOwner(live: Database, { owner }: DatabaseInputs): void {
  if (!live.owner || sameName(live.owner, owner)) return;
  throw new Problem(
    `the database "${live.name}" is owned by "${live.owner}", and Nubes cannot change that to "${owner}".`,
    {
      next: `Nothing was changed. Set owner to "${live.owner}", or choose another name.`,
    },
  );
}
