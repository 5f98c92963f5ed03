import type { NubesApi } from "../../../src/nubes/api";
import { RESERVED_USERS, TEXTS } from "../../../src/nubes/assumptions";
import { ChangeFailed } from "../../../src/nubes/change";
import { awaitPassword, createUser, deleteUser, halfCreated } from "../../../src/nubes/members";
import { named, readPassword, type User, usersOf } from "../../../src/nubes/outputs";
import { type Instance, sameName } from "../../../src/nubes/wire";
import { Problem } from "../../../src/problem";
import { oneOf } from "../../core/arguments";
import type { Definition, Step } from "../../core/definition";
import { takeOver } from "../../core/ownership";
import type { Inputs } from "../../core/state";
import { isKnown, knownOr } from "../../core/unknown";
import { instanceId } from "./common";
import {
  awake,
  checkNewName,
  databasesOn,
  hostOf,
  idOf,
  isCreatable,
  keepIfUnderWay,
  keptAsleep,
  member,
  type MemberInputs,
  memberName,
  mustBeAwake,
  mustHost,
} from "./member";

interface UserInputs extends MemberInputs {
  role?: string;
}

interface UserOutputs extends User {
  password: string;
}

export const user: Definition<UserInputs, UserOutputs, User, NubesApi> = {
  ...member("user"),
  type: "nubes.PostgresUser",
  schema: { name: memberName.optional(), instanceId, role: oneOf("app_user", "ddl_user").optional() },
  updatedBy: ["instanceId", "role"],
  // An instance that is being replaced usually comes back with its id, and then the password should not change.
  replaces: (_property, value) => isKnown(value),
  equivalent: (property, saved, inputs) => property === "role" && (!inputs.role || !saved.role),
  prepare: (draft) => checkNewName(draft, "user", RESERVED_USERS),

  async vet(step, _inputs, saved, changed) {
    const instance = changed.join() === "role" ? await hostOf(step, saved) : undefined;
    const owned = instance
      ? databasesOn(step, instance).filter(({ owner }) => sameName(owner ?? saved.name, saved.name))
      : [];
    if (owned.length === 0) return;
    const verb = owned.some(({ owner }) => owner) ? "owns" : "may own";
    throw new Problem(
      `role cannot change: that takes a new user, and "${saved.name}" ${verb} ${owned.map(({ name }) => name).join(", ")}.`,
      {
        next: "Nothing was changed. Restore the role, and declare a second user with the other one.",
      },
    );
  },

  async find(step, inputs) {
    const instance = await mustHost(step, inputs);
    const users = usersOf(instance);
    if (users) return named(users, inputs.name);
    const inVault = instance.vaultFields.includes("users") && (await readPassword(step.api, instance, inputs.name));
    return inVault ? { name: inputs.name } : undefined;
  },

  compare(_step, live, inputs) {
    refuseOtherRole(live, knownOr(inputs, live));
    return [];
  },

  async create(step, inputs) {
    const wanted = { name: inputs.name, role: inputs.role ?? "ddl_user" };
    const instance = await mustBeAwake(step, inputs);
    const { existed, ...login } = await createUser(step.api, instance, wanted).catch(
      keepIfUnderWay(step, "user", instance, inputs),
    );
    if (existed) {
      await takeOver(step, user, inputs, () => user.isMarked(step, login, inputs));
      refuseOtherRole(login, inputs);
    }
    return { id: idOf(inputs), outputs: { ...login, role: login.role ?? wanted.role } };
  },

  async update(step, inputs, live, saved) {
    refuseOtherRole(live, inputs);
    const password = await awaitPassword(step.api, await mustHost(step, inputs), live.name);
    if (!password) throw halfCreated("user", "Nubes lists it, but its vault has no password for it.");
    return { id: idOf(inputs), outputs: { name: live.name, role: live.role ?? inputs.role ?? saved?.role, password } };
  },

  refresh: async (step, live, saved) => ({
    values: {
      role: live.role ?? saved.role,
      password: (await readPassword(step.api, await mustHost(step, saved), live.name)) ?? saved.password,
    },
  }),

  async remove(step, live, saved) {
    const found = await hostOf(step, saved);
    if (!found) return;
    const name = live?.name ?? saved.name;
    const owned = databasesOn(step, found).filter(({ owner }) => owner && sameName(owner, name));
    if (live && owned.length > 0) return keptAsOwner(step, name, owned.map((database) => database.name).join(", "));

    if (live && step.run.isClaimed(user.key(saved)) && !isCreatable("user", name)) {
      step.say(`not replacing the user "${name}": Nubes would no longer create one of that name.`);
      return "kept";
    }

    const instance = await awake(step, found);
    if (!instance) return keptAsleep(step, "user", name);
    if (!live) step.say(`Nubes no longer lists "${name}". If a delete was rolled back, its name may stay taken.`);
    return removeLogin(step, instance, name);
  },
};

/** Also for a user that is not listed: a rollback can take it off the list and leave it in the cluster. */
async function removeLogin(step: Step<NubesApi>, instance: Instance, name: string): Promise<"kept" | void> {
  try {
    await deleteUser(step.api, instance, name);
  } catch (error) {
    if (!(error instanceof ChangeFailed)) throw error;
    if (TEXTS.ownsDatabase.test(error.errorLog)) return keptAsOwner(step, name, "a database");
    throw error.advise(
      "The user stays in state, and the next `pulumi destroy` tries again. If it fails for good, ask Nubes support.",
    );
  }
}

function keptAsOwner(step: Step<NubesApi>, name: string, databases: string): "kept" {
  step.say(`kept the user "${name}", which owns ${databases}.`);
  return "kept";
}

function refuseOtherRole(live: User, { role }: Inputs & UserInputs): void {
  if (!role || !live.role || role === live.role) return;
  throw new Problem(`the user "${live.name}" has the role ${live.role}, and Nubes cannot change that to ${role}.`, {
    next: `Nothing was changed. Set role: "${live.role}", or choose another name.`,
  });
}
