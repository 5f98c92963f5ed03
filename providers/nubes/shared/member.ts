// What users and databases share: they live in an instance, and take their turn in its queue.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { SERVICES } from "../../../src/clients/nubes/assumptions";
import { awaitIdle, gone } from "../../../src/clients/nubes/idle";
import { markerOn, resume } from "../../../src/clients/nubes/instances";
import { OutcomeUnknown } from "../../../src/clients/nubes/operation";
import { type Database, databasesOf, named, usersOf } from "../../../src/clients/nubes/outputs";
import { exclusively } from "../../../src/clients/nubes/queue";
import type { Instance } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Definition, Draft, Owner, Step, WriteStep } from "../../core/definition";
import { mayBeOurs, type NameRules, slugify } from "../../core/naming";
import type { Inputs, Meta, Saved, Status } from "../../core/state";
import { isKnown } from "../../core/unknown";
import { instanceKey, nubes, TIMEOUT } from "./cloud";

type Noun = "user" | "database";

export interface MemberInputs {
  instanceId: string;
}

export function memberKey(noun: Noun, instanceId: string, name: string): string {
  return `${instanceKey(instanceId)} ${noun} ${name.toLowerCase()}`;
}

export function idOf({ instanceId, name }: Inputs & MemberInputs): string {
  return `${instanceId}/${name}`;
}

const namingOf = (noun: Noun): NameRules => ({ separator: "", fallback: noun === "user" ? "user" : "db" });

const LISTS = { user: usersOf, database: databasesOf };

type Shared = "noun" | "cloud" | "timeout" | "naming" | "key" | "withLock";

export function member(noun: Noun): Pick<Definition<MemberInputs, unknown, unknown, NubesApi>, Shared> {
  return {
    noun,
    cloud: nubes,
    timeout: TIMEOUT,
    naming: namingOf(noun),
    key: ({ instanceId, name }) => memberKey(noun, instanceId, name),
    withLock: ({ api }, { instanceId }, work) => exclusively(api, instanceId, work),
  };
}

/** A member has no marker of its own. */
export function asParent(instance: Instance): Owner["parent"] {
  return { key: instanceKey(instance.uid), marker: markerOn(instance) };
}

/**
 * A create that we lose sight of goes on in Nubes, so its member goes into state, where `destroy` finds it.
 * Not so on an instance that lists none: the name might be somebody else's.
 */
export function keepIfUnderWay(
  step: WriteStep<NubesApi, unknown>,
  noun: Noun,
  instance: Instance,
  inputs: Inputs & MemberInputs,
): (error: unknown) => never {
  return (error) => {
    if (error instanceof OutcomeUnknown && error.operation === `create_${noun}` && LISTS[noun](instance)) {
      step.checkpoint({ id: idOf(inputs), outputs: {} });
    }
    throw error;
  };
}

const MIN_LENGTH = { user: 2, database: 1 };

export function isCreatable(noun: Noun, name: string): boolean {
  return /^[A-Za-z0-9]{1,62}$/.test(name) && name.length >= MIN_LENGTH[noun];
}

/** Only a new name must follow today's rules: Terraform made names with underscores, and those stay usable. */
export function checkNewName(
  { inputs, previous, refuse }: Draft<unknown, NubesApi>,
  noun: Noun,
  reserved: string[],
): void {
  const { name } = inputs;
  if (!isKnown(name) || name === previous?.name) return;
  const isReserved = (text: string): boolean => reserved.includes(text.toLowerCase());
  const plain = slugify(name, namingOf(noun), 62);
  const suggestion = `Try "${isReserved(plain) || plain.length < 2 ? plain + namingOf(noun).fallback : plain}".`;
  if (isReserved(name)) return refuse("name", `is reserved by Nubes. ${suggestion}`);
  if (!inputs.adopt && !isCreatable(noun, name)) {
    const why = name.includes("_") ? " With an underscore, Nubes has been seen to fail after minutes." : "";
    refuse(
      "name",
      `must have ${MIN_LENGTH[noun]} to 62 Latin letters and digits, and nothing else.${why} ${suggestion}`,
    );
  }
}

const parents = new WeakMap<NubesApi, Promise<Instance | undefined>>();

/** The instance as this step first read it. A step that writes holds the queue, so nothing of ours has changed it since. */
export function parentInstance(
  { api }: Step<NubesApi>,
  { instanceId, __sless }: MemberInputs & { __sless?: Meta & Status },
): Promise<Instance | undefined> {
  const read = async (): Promise<Instance | undefined> => {
    const instance = await api.getInstance(instanceId);
    // The operation of a step that failed may still be running.
    return instance && __sless?.unfinished ? awaitIdle(api, instance) : instance;
  };
  if (!parents.has(api)) parents.set(api, read());
  return parents.get(api)!;
}

export async function requireParentInstance(step: Step<NubesApi>, inputs: MemberInputs): Promise<Instance> {
  const instance = (await parentInstance(step, inputs)) ?? gone({ uid: inputs.instanceId });
  if (instance.serviceId === SERVICES.postgres) return instance;
  throw new Problem(`instanceId is that of "${instance.name}", which is no PostgreSQL instance.`, {
    next: "Check instanceId.",
  });
}

/** The instance, ready for an operation. Undefined if it is suspended, and not this stack's to resume. */
export async function running(step: Step<NubesApi>, found: Instance): Promise<Instance | undefined> {
  const instance = found.status === "running" ? found : await awaitIdle(step.api, found);
  if (instance.isShell) {
    throw new Problem(`the instance "${instance.name}" has not been created.`, {
      next: "Finish it first, in the stack that owns it.",
    });
  }
  if (instance.status !== "suspended") return instance;
  if (!mayBeOurs(markerOn(instance), step.marker) && !step.run.holder(instanceKey(instance.uid))) return undefined;
  step.say(`resuming the instance "${instance.name}".`);
  return resume(step.api, instance);
}

export async function requireRunning(step: Step<NubesApi>, inputs: MemberInputs): Promise<Instance> {
  const found = await requireParentInstance(step, inputs);
  const instance = await running(step, found);
  if (instance) return instance;
  throw new Problem(`the instance "${found.name}" is suspended, and is not this stack's.`, {
    next: "Run `pulumi up` in the stack that owns it, or resume it in the Nubes console.",
  });
}

export function keptWhileSuspended(noun: Noun, name: string): { kept: string } {
  return { kept: `kept the ${noun} "${name}": its instance is suspended, and is not this stack's to resume.` };
}

/** An instance's databases. Where Nubes does not list them or their owners, this stack's state fills the gap. */
export function databasesOn({ run }: Step<NubesApi>, instance: Instance): Database[] {
  const inState = run
    .recallAll("nubes.PostgresDatabase")
    .filter(({ fate }) => fate !== "removed")
    .map(({ saved }) => saved as Saved<MemberInputs & Database>)
    .filter(({ instanceId }) => instanceId === instance.uid);
  return (
    databasesOf(instance)?.map(({ name, owner }) => ({ name, owner: owner ?? named(inState, name)?.owner })) ?? inState
  );
}
