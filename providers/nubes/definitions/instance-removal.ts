import type { NubesApi } from "../../../src/nubes/api";
import { SERVICES } from "../../../src/nubes/assumptions";
import { awaitIdle } from "../../../src/nubes/idle";
import { carriesMarker, deleteInstance, suspend } from "../../../src/nubes/instances";
import { databasesOf, hasLogins } from "../../../src/nubes/outputs";
import type { Instance } from "../../../src/nubes/wire";
import { Problem } from "../../../src/problem";
import type { Step } from "../../core/definition";
import { wasGeneratedBy } from "../../core/naming";
import type { Saved } from "../../core/state";
import { howToRecover } from "./common";
import type { InstanceInputs } from "./instance-kind";
import { databasesOn, memberKey } from "./member";

/** Keeps, suspends or deletes an instance, by the `onDelete` that the last `up` saved. */
export async function removeInstance(
  step: Step<NubesApi>,
  noun: string,
  found: Instance,
  saved: Saved<InstanceInputs>,
): Promise<"kept" | void> {
  const kept = (how: string): "kept" => {
    step.say(`${how} ${howToRecover(saved.__sless.generated || carriesMarker(found, step.marker))}`);
    return "kept";
  };
  const it = `the ${noun} "${found.name}"`;
  if (saved.onDelete === "retain") return kept(`kept ${it}, with its data.`);

  const instance = await awaitIdle(step.api, found);
  if (instance.isDeleted) return;
  if (instance.isShell)
    return kept(`left ${it}, which was never created: only the Nubes console can remove such a shell.`);

  if (saved.onDelete === "delete") {
    return deleteInstance(step.api, instance, saved.deleteBackups ?? false, (now) => requireEmpty(step, now));
  }
  if (instance.status !== "suspended") {
    if (!instance.operations.suspend) return kept(`kept ${it} as it is, since Nubes does not offer to suspend it.`);
    await suspend(step.api, instance, (now) => requireOnlyOurs(step, now, saved.__sless.stack));
  }
  return kept(`suspended ${it}, with its data. Nubes may purge a suspended instance after 14 days.`);
}

async function requireEmpty(step: Step<NubesApi>, instance: Instance): Promise<void> {
  const names = databasesOn(step, instance).map(({ name }) => name);
  const next = 'Give each onDelete: "delete" and run `pulumi up`, or give the instance onDelete: "suspend".';
  refuseHolding(instance, "deleted", names, next);
  if (instance.serviceId === SERVICES.postgres && !databasesOf(instance) && (await hasLogins(step.api, instance))) {
    throw new Problem(
      `the instance "${instance.name}" was not deleted: it has users, and does not list its databases.`,
      {
        next: 'Run `reconcile` on it in the Nubes console, or delete it there; or give it onDelete: "suspend".',
      },
    );
  }
}

function requireOnlyOurs(step: Step<NubesApi>, instance: Instance, stack: string): void {
  const isOurs = (name: string): boolean => {
    const key = memberKey("database", instance.uid, name);
    return step.run.recall(key) !== undefined || step.run.isClaimed(key) || wasGeneratedBy(stack, name);
  };
  refuseHolding(
    instance,
    "suspended",
    databasesOn(step, instance).flatMap(({ name }) => (isOurs(name) ? [] : [name])),
    'They are not in this stack\'s state. Destroy the stacks that use them with onDelete: "delete"; or give the instance ' +
      'onDelete: "retain". If they are this stack\'s own, run `pulumi up` to take them back, then destroy again.',
  );
}

function refuseHolding({ name }: Instance, verb: string, databases: string[], next: string): void {
  if (databases.length === 0) return;
  throw new Problem(`the instance "${name}" was not ${verb}, because it holds the databases ${databases.join(", ")}.`, {
    next,
  });
}
