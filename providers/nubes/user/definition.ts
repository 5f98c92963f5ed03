import type { NubesApi } from "../../../src/clients/nubes/api";
import { RESERVED_USERS, TEXTS } from "../../../src/clients/nubes/assumptions";
import { ChangeFailed } from "../../../src/clients/nubes/change";
import { awaitPassword, createUser, deleteUser, halfCreated } from "../../../src/clients/nubes/members";
import { named, type User, usersOf } from "../../../src/clients/nubes/outputs";
import { readPassword } from "../../../src/clients/nubes/vault";
import { type Instance, sameName } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Kept, Observation, Step } from "../../core/definition";
import { settleKeep } from "../../core/keep";
import type { Inputs } from "../../core/state";
import { knownOr } from "../../core/unknown";
import {
  asParent,
  databasesOn,
  isCreatable,
  keptWhileSuspended,
  memberOf,
  parentInstance,
  requireParentInstance,
  running,
} from "../shared/member";
import { userFields, type UserInputs } from "./fields";

interface UserOutputs extends User {
  password: string;
}

export const user = memberOf<UserInputs, UserOutputs, User>({
  type: "nubes.PostgresUser",
  noun: "user",
  fields: userFields,
  reservedNames: RESERVED_USERS,
  settleOnDelete: settleKeep,
  observation,

  async validateChange(step, _inputs, { saved }, changed) {
    const instance = changed.join() === "role" ? await parentInstance(step, saved) : undefined;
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

  async find(api, instance, { name }, isInState) {
    // Where the instance does not list its users, the state's word stands, or else the vault's.
    const isThere = async (): Promise<unknown> =>
      isInState || (instance.vaultFields.includes("users") && (await readPassword(api, instance, name)));
    return named(usersOf(instance) ?? ((await isThere()) ? [{ name }] : []), name);
  },

  async create(api, instance, { name, role = "ddl_user" }) {
    const { existed, ...login } = await createUser(api, instance, { name, role });
    return existed ? { existing: login } : { outputs: { ...login, role: login.role ?? role } };
  },

  async update(step, inputs, live, saved) {
    refuseOtherRole(live, inputs);
    const password = await awaitPassword(step.api, await requireParentInstance(step, inputs), live.name);
    if (!password) throw halfCreated("user", "Nubes lists it, but its vault has no password for it.");
    return { name: live.name, role: live.role ?? inputs.role ?? saved?.role, password };
  },

  async delete(step, found, saved, live): Promise<Kept | void> {
    const name = live?.name ?? saved.name;
    const owned = live && ownedBy(step, found, name);
    if (owned) return { kept: `kept the user "${name}", which owns ${owned}.` };
    if (live && step.run.holder(user.key(saved)) && !isCreatable("user", name)) {
      return { kept: `kept the user "${name}", since Nubes would no longer create one of that name.` };
    }

    const instance = await running(step, found);
    if (!instance) return keptWhileSuspended("user", name);
    if (!live) step.say(`Nubes no longer lists "${name}". If a delete was rolled back, its name may stay taken.`);
    return removeLogin(step, instance, name);
  },
});

function observation(
  step: Step<NubesApi>,
  inputs: Inputs & UserInputs,
  instance: Instance,
  live: User,
): Observation<UserInputs, UserOutputs, User> {
  return {
    live,
    owner() {
      const owned = ownedBy(step, instance, live.name);
      return { parent: asParent(instance), contents: owned && `owns ${owned}` };
    },
    differences() {
      refuseOtherRole(live, knownOr(inputs, live));
      return [];
    },
    current: async (saved) => ({
      values: {
        role: (live.role as UserInputs["role"]) ?? saved.role,
        password: (await readPassword(step.api, instance, live.name)) ?? saved.password,
      },
    }),
  };
}

/** The names of the databases that a user is known to own, if there are any. */
function ownedBy(step: Step<NubesApi>, instance: Instance, name: string): string | undefined {
  const owned = databasesOn(step, instance).filter(({ owner }) => owner && sameName(owner, name));
  return owned.map((database) => database.name).join(", ") || undefined;
}

/** Also for a user that is not listed: a rollback can take it off the list and leave it in the cluster. */
async function removeLogin(step: Step<NubesApi>, instance: Instance, name: string): Promise<{ kept: string } | void> {
  try {
    await deleteUser(step.api, instance, name);
  } catch (error) {
    if (!(error instanceof ChangeFailed)) throw error;
    if (TEXTS.ownsDatabase.test(error.errorLog)) return { kept: `kept the user "${name}", which owns a database.` };
    throw error.advise(
      "The user stays in state, and the next `pulumi destroy` tries again. If it fails for good, ask Nubes support.",
    );
  }
}

function refuseOtherRole(live: User, { role }: Inputs & UserInputs): void {
  if (!role || !live.role || role === live.role) return;
  throw new Problem(`the user "${live.name}" has the role ${live.role}, and Nubes cannot change that to ${role}.`, {
    next: `Nothing was changed. Set role: "${live.role}", or choose another name.`,
  });
}
