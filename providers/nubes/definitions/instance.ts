import type { NubesApi } from "../../../src/nubes/api";
import { awaitSettled, gone } from "../../../src/nubes/idle";
import { carriesMarker, findInstance, mustGetInstance, register, resume } from "../../../src/nubes/instances";
import { exclusively } from "../../../src/nubes/queue";
import type { Instance } from "../../../src/nubes/wire";
import { Problem } from "../../../src/problem";
import type { Definition, Result, WriteStep } from "../../core/definition";
import { defined, type Inputs, type Saved } from "../../core/state";
import { knownOr } from "../../core/unknown";
import { instanceKey, nubes, refuseChanges, settleOnDelete, TIMEOUT } from "./common";
import type { InstanceInputs, InstanceKind } from "./instance-kind";
import { checkParams, Plan, runCreate } from "./instance-params";
import { removeInstance } from "./instance-removal";

type Outputs<O> = O & { name: string; status: string };

/** The lifecycle under `Instance`, `Postgres` and `S3Bucket`. It never replaces. */
export function instanceOf<I extends InstanceInputs, O>(
  kind: InstanceKind<I, O>,
): Definition<I, Outputs<O>, Instance, NubesApi> {
  const identity: string[] = ["name", ...(kind.identity ?? [])];
  const outputsOf = async (api: NubesApi, instance: Instance, inputs: Inputs & I): Promise<Outputs<O>> => ({
    name: kind.outputName?.(inputs) ?? instance.name,
    status: instance.status,
    ...(instance.isShell ? kind.pending : await kind.outputs(api, instance, inputs)),
  });

  /** Takes an instance in any state to running, with the given parameters. */
  async function converge(
    step: WriteStep<NubesApi, Outputs<O>>,
    inputs: Inputs & I,
    found: Instance,
    saved?: Saved<I, Outputs<O>>,
  ): Promise<Result<Outputs<O>>> {
    const { api } = step;
    let instance = await awaitSettled(api, found);
    if (instance.isDeleted) gone(instance);
    let sent = Plan.sentBy(kind, instance, saved);
    // An instance that cannot be made to match stays out of state.
    if (!instance.isShell) await new Plan(kind, api, instance, inputs, sent).changes();
    step.checkpoint({ id: instance.uid, outputs: await outputsOf(api, instance, inputs) });

    if (instance.isShell) ({ instance, sent } = await runCreate(kind, api, instance, inputs));
    if (instance.status === "suspended") {
      step.say(`resuming "${instance.name}".`);
      instance = await resume(api, instance);
    }
    step.checkpoint({ id: instance.uid, outputs: await outputsOf(api, instance, inputs) });
    instance = await new Plan(kind, api, instance, inputs, sent).apply();
    return { id: instance.uid, outputs: await outputsOf(api, instance, inputs) };
  }

  return {
    type: kind.type,
    noun: kind.noun,
    cloud: nubes,
    schema: kind.schema,
    naming: { separator: "-", fallback: "instance" },
    timeout: TIMEOUT,
    updatedBy: [...(kind.identity ?? []), ...kind.settings],
    saves: ["onDelete", "deleteBackups"],

    async prepare(draft) {
      settleOnDelete(draft, kind.keep);
      kind.prepare?.(draft);
      await checkParams(kind, draft);
    },

    async vet({ api }, inputs, saved, changed, id) {
      const live = await api.getInstance(id);
      const fixed = changed.filter((key) => identity.includes(key));
      if (live?.isShell && fixed.length > 0) {
        throw new Problem(`${fixed.join(", ")} cannot change, even though "${live.name}" was never created.`, {
          next: "Give the resource another name in the program too. The shell stays until you remove it in the Nubes console.",
        });
      }
      refuseChanges(kind.noun, fixed);
      if (!live || live.isShell) return;
      kind.vet?.(inputs, saved, live);
      await new Plan(kind, api, live, defined(knownOr(inputs, saved)), Plan.sentBy(kind, live, saved)).changes();
    },

    key(inputs, id) {
      const { serviceId, name } = kind.nameOf(inputs);
      return id ? instanceKey(id) : `${inputs.site.endpoint} service ${serviceId} ${name.toLowerCase()}`;
    },

    find: ({ api }, inputs) => findInstance(api, kind.nameOf(inputs)),
    observe: ({ api }, _saved, id) => api.getInstance(id),
    isMarked: ({ marker }, live) => carriesMarker(live, marker),
    async compare({ api }, live, inputs) {
      if (live.isShell) return ["it has not been created yet"];
      const changes = (await new Plan(kind, api, live, defined(knownOr(inputs, {}))).changes()).map(
        (path) => `${kind.argumentFor(path)} will be modified`,
      );
      return [...(live.status === "suspended" ? ["it will be resumed"] : []), ...new Set(changes)];
    },

    async create(step, inputs, saved) {
      // A new instance would have a new id, which an update cannot save.
      if (saved) gone({ uid: `"${saved.name}"` });
      const uid = await register(step.api, kind.nameOf(inputs), step.marker);
      step.checkpoint({ id: uid, outputs: { name: inputs.name, status: "not created", ...kind.pending } });
      return exclusively(step.api, uid, async () => converge(step, inputs, await mustGetInstance(step.api, uid)));
    },

    update: (step, inputs, live, saved) => exclusively(step.api, live.uid, () => converge(step, inputs, live, saved)),

    async refresh({ api }, live, saved) {
      const drift = live.isShell ? {} : kind.drift?.(saved, live.params);
      const values = { ...drift, ...(await outputsOf(api, live, saved)) } as Partial<I & Outputs<O>>;
      return { values, repair: live.isShell || live.status === "suspended" ? `it is ${live.status}` : undefined };
    },

    remove: async (step, live, saved) =>
      live && exclusively(step.api, live.uid, () => removeInstance(step, kind.noun, live, saved)),
  };
}
