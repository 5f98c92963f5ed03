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
import type { Definition, Draft, Kept, Observation, Owner, Step } from "../../core/definition";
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

const namingOf = (noun: Noun): NameRules => ({ separator: "", fallback: noun === "user" ? "user" : "db" });

const LISTS = { user: usersOf, database: databasesOf };

type Member<I, O, Live> = Definition<I, O, Live, NubesApi>;

/** What differs between users and databases. `instance` is the one that the member lives in. */
interface MemberKind<I, O, Live> extends Pick<Member<I, O, Live>, "type" | "fields" | "holdsData" | "validateChange"> {
  noun: Noun;
  reservedNames: string[];
  settleOnDelete(draft: Draft<I, NubesApi>): void;
  find(api: NubesApi, instance: Instance, inputs: Inputs & I, isInState: boolean): Promise<Live | undefined>;
  observation(step: Step<NubesApi>, inputs: Inputs & I, instance: Instance, live: Live): Observation<I, O, Live>;
  /** `existing` is one that somebody has made since we looked. */
  create(api: NubesApi, instance: Instance, inputs: Inputs & I): Promise<{ existing: Live } | { outputs: O }>;
  update(step: Step<NubesApi>, inputs: Inputs & I, live: Live, saved?: Saved<I, O>): Promise<O>;
  delete(step: Step<NubesApi>, instance: Instance, saved: Saved<I, O>, live?: Live): Promise<Kept | void>;
}

/** The definition of `PostgresUser` or `PostgresDatabase`. */
export function memberOf<I extends MemberInputs, O, Live>(kind: MemberKind<I, O, Live>): Member<I, O, Live> {
  const { noun } = kind;
  const idOf = ({ instanceId, name }: Inputs & I): string => `${instanceId}/${name}`;
  return {
    ...kind,
    cloud: nubes,
    timeout: TIMEOUT,
    naming: namingOf(noun),
    key: ({ instanceId, name }) => memberKey(noun, instanceId, name),
    withLock: ({ api }, { instanceId }, work) => exclusively(api, instanceId, work),

    prepare(draft) {
      checkNewName(draft, noun, kind.reservedNames);
      kind.settleOnDelete(draft);
    },

    async observe(step, inputs, state) {
      const instance = await (state ? parentInstance : requireParentInstance)(step, inputs);
      const live = instance && (await kind.find(step.api, instance, inputs, state !== undefined));
      return live ? kind.observation(step, inputs, instance, live) : undefined;
    },

    async create(step, inputs) {
      const [id, instance] = [idOf(inputs), await requireRunning(step, inputs)];
      const made = await kind.create(step.api, instance, inputs).catch((error: unknown) => {
        // A create that we lose sight of goes on in Nubes, so its member goes into state, where `destroy` finds it.
        // Not so on an instance that lists none: the name might be somebody else's.
        const isUnderWay = error instanceof OutcomeUnknown && error.operation === `create_${noun}`;
        if (isUnderWay && LISTS[noun](instance)) step.checkpoint({ id, outputs: {} });
        throw error;
      });
      return "existing" in made ? kind.observation(step, inputs, instance, made.existing) : { id, ...made };
    },

    async update(step, inputs, live, saved) {
      return { id: idOf(inputs), outputs: await kind.update(step, inputs, live, saved) };
    },

    async delete(step, saved, live) {
      const instance = await parentInstance(step, saved);
      return instance && kind.delete(step, instance, saved, live);
    },
  };
}

/** A member has no marker of its own. */
export function asParent(instance: Instance): Owner["parent"] {
  return { key: instanceKey(instance.uid), marker: markerOn(instance) };
}

const MIN_LENGTH = { user: 2, database: 1 };

export function isCreatable(noun: Noun, name: string): boolean {
  return /^[A-Za-z0-9]{1,62}$/.test(name) && name.length >= MIN_LENGTH[noun];
}

/** Only a new name must follow today's rules: Terraform made names with underscores, and those stay usable. */
function checkNewName({ inputs, previous, refuse }: Draft<unknown, NubesApi>, noun: Noun, reserved: string[]): void {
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

async function requireRunning(step: Step<NubesApi>, inputs: MemberInputs): Promise<Instance> {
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
