import type { NubesApi } from "../../../src/nubes/api";
import { awaitIdle } from "../../../src/nubes/change";
import { carriesMarker, deleteInstance, suspend } from "../../../src/nubes/instances";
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

  const databases = databasesOn(step, instance).map(({ name }) => name);
  if (saved.onDelete === "delete") {
    refuseHolding(
      it,
      "deleted",
      databases,
      'Give each onDelete: "delete" and run `pulumi up`, or give the instance onDelete: "suspend".',
    );
    return deleteInstance(step.api, instance, saved.deleteBackups ?? false);
  }

  if (instance.status !== "suspended") {
    if (!instance.operations.suspend) return kept(`kept ${it} as it is, since Nubes does not offer to suspend it.`);
    const isOurs = (name: string): boolean => {
      const key = memberKey("database", instance.uid, name);
      return step.run.recall(key) !== undefined || step.run.isClaimed(key) || wasGeneratedBy(saved.__sless.stack, name);
    };
    refuseHolding(
      it,
      "suspended",
      databases.filter((name) => !isOurs(name)),
      'They are not in this stack\'s state. Destroy the stacks that use them with onDelete: "delete"; or give the instance ' +
        'onDelete: "retain". If they are this stack\'s own, run `pulumi up` to take them back, then destroy again.',
    );
    await suspend(step.api, instance);
  }
  return kept(`suspended ${it}, with its data. Nubes may purge a suspended instance after 14 days.`);
}

function refuseHolding(it: string, verb: string, databases: string[], next: string): void {
  if (databases.length === 0) return;
  throw new Problem(`${it} was not ${verb}, because it holds the databases ${databases.join(", ")}.`, { next });
}
