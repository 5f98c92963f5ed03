// The life of an instance of any service.
import { NotYet } from "../../base/http/deadline";
import { backoff } from "../../base/http/schedule";
import { isSuccess } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { createdId, type NubesApi } from "./api";
import { TEXTS } from "./assumptions";
import { type Change, change } from "./change";
import { fill } from "./form";
import { gone } from "./idle";
import type { Values } from "./operation";
import { quote, whenSafeToRepeat } from "./transport";
import { type Instance, sameName } from "./wire";

export interface InstanceName {
  name: string;
  serviceId?: number;
  /** What goes before a counter ("shop-2"), if the name may carry one: a deleted instance can keep its name for good. */
  counter?: string;
}

function descriptionFor(marker: string): string {
  return `Managed by Pulumi (pulumi-sless:${marker})`;
}

/** The marker of the stack that registered it. Nubes has no known way to change a description. */
export function markerOn(instance: Instance): string | undefined {
  return /pulumi-sless:([a-z0-9-]+)/.exec(instance.description ?? "")?.[1];
}

/** The counter in an instance's name: 1 for the bare name, and undefined for another name. */
function counterOf(row: Instance, { name, counter }: InstanceName): number | undefined {
  if (sameName(row.name, name)) return 1;
  const [, stem, count] = /^(.*\D)(\d+)$/.exec(row.name) ?? [];
  return counter && stem && sameName(stem, name + counter) ? Number(count) : undefined;
}

/** The rows that have the name, with or without a counter. Deleted ones are among them. */
export async function holdersOf(api: NubesApi, wanted: InstanceName): Promise<Instance[]> {
  return (await api.listInstances(wanted.name, wanted.serviceId)).filter((row) => counterOf(row, wanted) !== undefined);
}

export async function findInstance(api: NubesApi, wanted: InstanceName): Promise<Instance | undefined> {
  const rows = (await holdersOf(api, wanted)).filter((row) => !row.isDeleted);
  if (rows.length > 1) {
    throw new Problem(
      `${rows.length} instances are called "${wanted.name}": ${rows.map((row) => row.uid).join(", ")}.`,
      {
        next: "Remove the ones that you do not need in the Nubes console.",
      },
    );
  }
  return rows[0] && api.getInstance(rows[0].uid);
}

/** Registers an instance and returns its id. It is a shell until its create has run. */
export function register(api: NubesApi, wanted: InstanceName & { serviceId: number }, marker: string): Promise<string> {
  let counter = 1;
  const attempt = async (waitedMs: number): Promise<string | NotYet> => {
    const name = counter === 1 ? wanted.name : `${wanted.name}${wanted.counter}${counter}`;
    const reply = await api.postInstance(wanted.serviceId, name, descriptionFor(marker));
    if (isSuccess(reply)) return createdId(reply);
    const taken = TEXTS.nameTaken.test(reply.text);
    if (!taken && waitedMs >= whenSafeToRepeat(reply)) throw api.refusal("registering the instance", reply);

    // A POST whose reply was lost may have landed.
    const holders = await holdersOf(api, wanted);
    const live = holders.find((row) => !row.isDeleted);
    const found = live && (await api.getInstance(live.uid));
    if (found && (found.description === undefined ? found.isShell : markerOn(found) === marker)) return found.uid;
    if (!taken) return new NotYet("Nubes is not answering", { said: quote(reply) });

    const highest = Math.max(0, ...holders.map((row) => counterOf(row, wanted) ?? 0));
    if (live || !wanted.counter || counter > highest + 20) {
      const holder = live ? "another instance" : "a deleted instance, or one that this account cannot see";
      throw new Problem(`the name "${name}" is held by ${holder}.`, {
        said: quote(reply),
        next: "Choose another name, or leave `name` out to get one that is free.",
      });
    }
    counter = Math.max(counter, highest) + 1;
    return attempt(waitedMs);
  };
  return api.deadline.until("Nubes to register the instance", attempt, backoff);
}

export async function mustGetInstance(api: NubesApi, uid: string): Promise<Instance> {
  return (await api.getInstance(uid)) ?? gone({ uid });
}

type Guard = Change<unknown>["guard"];

function reach(
  api: NubesApi,
  instance: Instance,
  status: string,
  plan: Omit<Change<Instance>, "effect">,
): Promise<Instance> {
  return change(api, instance, { ...plan, effect: (now) => (now.status === status ? now : undefined) });
}

export function createInstance(api: NubesApi, shell: Instance, values: Values): Promise<Instance> {
  return reach(api, shell, "running", { operation: "create", values: () => values });
}

export function resume(api: NubesApi, instance: Instance): Promise<Instance> {
  return reach(api, instance, "running", { operation: "resume" });
}

export function suspend(api: NubesApi, instance: Instance, guard: Guard): Promise<Instance> {
  return reach(api, instance, "suspended", { operation: "suspend", guard });
}

export async function deleteInstance(
  api: NubesApi,
  instance: Instance,
  deleteBackups: boolean,
  guard: Guard,
): Promise<void> {
  // Most services offer `delete` only while they run.
  const mustResume = instance.status === "suspended" && !instance.operations.delete;
  if (mustResume) await guard?.(instance);
  await change(api, mustResume ? await resume(api, instance) : instance, {
    operation: "delete",
    // Left unsent, this parameter takes the backups too.
    values: () => (form) => fill(form, [{ deleteS3Bucket: deleteBackups }]),
    guard,
    effect: () => undefined,
    ifGone: true,
  });
}
