// Only SQL can see a role, and that takes a job, which a preview or a refresh must not start. So the state's word
// stands for as long as the instance does, and the SQL itself looks at whose the role is.
import { randomBytes } from "node:crypto";
import { Problem } from "../../../src/base/problem";
import { keepSecret } from "../../../src/base/redact";
import type { SlessApi } from "../../../src/clients/sless/api";
import { graceMsOf } from "../../../src/clients/sless/grace";
import { deleteObject } from "../../../src/clients/sless/objects";
import { adminCure, type Operation, type Requests, type Results } from "../../../src/pod/protocol/sql";
import { runSql } from "../../../src/clients/sless/run-sql";
import type { Definition, Draft, Result, Step, WriteStep } from "../../core/definition";
import type { Run } from "../../core/run";
import type { Inputs, Saved } from "../../core/state";
import { isKnown, UNKNOWN } from "../../core/unknown";
import { mayServeNamesake, sless } from "../shared/cloud";
import { loginFields, type LoginInputs } from "./fields";
import { checkOwner, instanceOf, type InstanceStatus, locateInstance } from "./instance";

interface LoginOutputs {
  password: string;
  /** The comments that the role may carry, the newest first. */
  markers: string[];
}

type SavedLogin = Saved<LoginInputs, LoginOutputs>;

export const login: Definition<LoginInputs, LoginOutputs, InstanceStatus, SlessApi> = {
  type: "sless.Login",
  noun: "login",
  cloud: sless,
  timeout: "45m",
  fields: loginFields,
  naming: { separator: "", fallback: "login" },

  key: ({ instanceId, name }) => `instance ${instanceId} role ${name}`,
  async prepare(draft) {
    graceMsOf(draft.settings);
    locateInstance(draft);
    chooseRole(draft);
    if (!draft.previous) await checkOwner(draft);
  },
  validateChange(_step, _inputs, _state, changed) {
    if (!changed.includes("database") && !changed.includes("instanceId")) return;
    throw new Problem("a login cannot move to another database while its functions still use it.", {
      next: "Nothing was changed. Raise `version` in the same change, and the old login is dropped last.",
    });
  },

  async observe({ run, deadline }, inputs, state) {
    const live = state && (await instanceOf(run, inputs, deadline));
    return live && { live, owner: () => ({}), differences: () => [], current: () => ({ values: {} }) };
  },
  create: (step, inputs, saved) => grant(step, inputs, saved),
  update: (step, inputs, _live, saved) => grant(step, inputs, saved),

  async delete(step, saved, instance) {
    if (!instance) return;
    if (instance.status === "suspended") {
      throw new Problem(`the role "${saved.name}" cannot be dropped while its instance is suspended.`, {
        next: "Resume the instance, with `pulumi up --refresh` or in the Nubes console, and run this again.",
      });
    }
    if (await mayServeNamesake(step, saved.runner)) {
      throw new Problem(`the user "${saved.name}" was not dropped, since another stack of this name may be using it.`, {
        next: "If an `up` of this stack stopped half-way, run `pulumi destroy --refresh`. If the app now belongs to a stack on another backend, `pulumi state delete` this resource.",
      });
    }
    // The one fixed wait. An old pod may serve with no session open, so nothing shows when it has gone. With no program
    // there is no pod left to wait for: a destroy has deleted the functions first.
    const graceMs = graceMsOf(step.run.settings());
    if (step.run.claims().length > 0 && graceMs > 0) {
      step.say(`giving old pods ${graceMs / 1000}s to stop using it.`);
      await step.deadline.excluding("old pods to stop", new Promise((resolve) => setTimeout(resolve, graceMs)));
    }
    await revoke(step, saved, graceMs);
  },
};

/** The role of the version before it. The first version's is its own user. */
function chooseRole({ inputs, previous, refuse }: Draft<LoginInputs, SlessApi>): void {
  const { versions, name } = inputs;
  if (!previous && !versions) {
    refuse("", "the stack's state could not be read, and without it a new version might get other rights. Try again.");
  }
  if (previous && !previous.hasOwnRights) inputs.role = previous.role;
  else inputs.role = isKnown(versions) ? (versions?.[0]?.role ?? name) : UNKNOWN;
}

async function grant(
  step: WriteStep<SlessApi, LoginOutputs>,
  inputs: Inputs & LoginInputs,
  saved?: LoginOutputs,
): Promise<Result<LoginOutputs>> {
  const { name: user, role, access, generation, versions = [] } = inputs;
  const password = saved?.password ?? randomBytes(24).toString("base64url");
  keepSecret(password);
  // The generation is random and in this stack's state alone, so unlike a name it proves whose the role is.
  const earlierMarkers = [saved, ...versions].flatMap((version) => version?.markers ?? []);
  const markers = [...new Set([`Managed by Pulumi (pulumi-sless:${generation})`, ...earlierMarkers])];
  const result = { id: `${inputs.instanceId}/${user}`, outputs: { password, markers } };
  // Before the job, whose outcome we may never learn. A delete leaves alone a role that is not ours.
  step.checkpoint(result);
  const { warnings } = await run(step, inputs, "login", {
    user,
    role,
    password,
    access,
    markers,
    login: inputs.runner,
    otherUsers: inputs.versions?.map((version) => version.user),
    earlierAccess: versions.find((version) => version.role === role && version.access)?.access,
  });
  for (const warning of warnings) step.say(`warning: ${warning}`);
  return { ...result, outputs: { password, markers: markers.slice(0, 1) } };
}

async function revoke(step: Step<SlessApi>, saved: SavedLogin, drainMs: number): Promise<void> {
  const { name, role, markers, password, owner } = saved;
  keepSecret(password);
  const successor = successorOf(step.run, saved);
  const keepRole = successor !== undefined || step.run.holder(login.key(saved)) !== undefined;
  // The name of its runner follows from the stack and the component. A destroy has no program, and so no claims.
  const keepFor = step.run.claims().length === 0 ? saved.runner : undefined;
  const request = { role: name, lastingRole: role, markers, password, drainMs, keepRole, keepFor };
  // The successor has the newer address and authority, should those have changed too.
  const way = { ...(successor ?? saved), name };
  const { kept, endedSessions } = await run(step, way, "revoke", request).catch((error: unknown) => {
    if (!(error instanceof Problem)) throw error;
    // A destroy uses whichever runner is deployed, and that may pass on only PostgreSQL's words.
    if (error.said?.includes("permission denied to alter role")) throw error.advise(adminCure(name, owner));
    const giveUp = `To leave the user "${name}" and its password as they are, \`pulumi state delete\` this resource.`;
    throw error.advise(`${error.next ?? "The next run tries again."} ${giveUp}`);
  });
  // Such a runner goes by the comment alone, and does not try the password.
  if (kept === "this stack did not make it" && !saved.__sless.unfinished) {
    throw new Problem(
      `the comment of the role "${name}" was changed, so it was not dropped, and its password may still work.`,
      {
        next: `Drop the role, or run COMMENT ON ROLE "${name}" IS '${markers[0]}'; and then try again.`,
      },
    );
  }
  if (endedSessions > 0) step.say(`ended ${endedSessions} of its sessions.`);
  if (kept) step.say(`its password no longer works, but a role is still there, since ${kept}.`);
}

/** The version of the same login that the program now declares. */
function successorOf(run: Run, { role, instanceId }: SavedLogin): SavedLogin | undefined {
  return run
    .recallAll(login.type)
    .map(({ saved }) => saved as SavedLogin)
    .find((other) => other.instanceId === instanceId && other.role === role && run.holder(login.key(other)));
}

async function run<Op extends Exclude<Operation, "query">>(
  { api }: Step<SlessApi>,
  { name, runner, host, port, database, owner, ownerPassword, ca }: Inputs & LoginInputs,
  op: Op,
  request: Requests[Op],
): Promise<Results[Op]> {
  const target = { host, port, database, user: owner, password: ownerPassword, ca };
  try {
    return await runSql(api, { runner, job: name }, { ...request, op, target });
  } finally {
    // Its event holds the passwords.
    await deleteObject(api, "job", name);
  }
}
