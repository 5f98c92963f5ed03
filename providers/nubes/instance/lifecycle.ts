import type { NubesApi } from "../../../src/clients/nubes/api";
import { formOf } from "../../../src/clients/nubes/catalogue";
import { awaitSettled, gone } from "../../../src/clients/nubes/idle";
import { findInstance, markerOn, mustGetInstance, register, resume } from "../../../src/clients/nubes/instances";
import { databasesOf } from "../../../src/clients/nubes/outputs";
import { exclusively } from "../../../src/clients/nubes/queue";
import type { Instance } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Definition, Observation, Result, WriteStep } from "../../core/definition";
import { defined, type Inputs, type Saved } from "../../core/state";
import { knownOr } from "../../core/unknown";
import { instanceKey, nubes, TIMEOUT } from "../shared/cloud";
import { ParamChanges } from "./changes";
import type { Changes, Comparison, InstanceInputs, InstanceKind, InstanceOutputs } from "./kind";
import { settleInstanceOnDelete } from "./on-delete";
import { checkParams, runCreate } from "./params";
import { contentsOf, mentionBackups, removeInstance } from "./removal";

type Outputs<O> = O & InstanceOutputs;
type Earlier<I extends InstanceInputs> = Pick<Comparison<I>, "saved" | "sentByCreate">;

/** The definition of `Instance`, `Postgres` or `S3Bucket`. */
export function instanceOf<I extends InstanceInputs, O>(
  kind: InstanceKind<I, O>,
): Definition<I, Outputs<O>, Instance, NubesApi> {
  const outputsOf = async (api: NubesApi, instance: Instance, inputs: Inputs & I): Promise<Outputs<O>> => ({
    name: kind.outputName?.(inputs) ?? instance.name,
    status: instance.status,
    ...(instance.isShell ? kind.pending : await kind.outputs(api, instance, inputs)),
  });

  async function compare(
    api: NubesApi,
    instance: Instance,
    inputs: Inputs & I,
    earlier?: Earlier<I>,
  ): Promise<Changes> {
    const comparison = { kind, instance, inputs, form: await formOf(api, instance, "modify"), ...earlier };
    return kind.compare?.(comparison) ?? new ParamChanges(comparison);
  }

  /** Takes an instance in any state to running, with the given parameters. */
  async function converge(
    step: WriteStep<NubesApi, Outputs<O>>,
    given: Inputs & I,
    found: Instance,
    saved?: Saved<I, Outputs<O>>,
  ): Promise<Result<Outputs<O>>> {
    const { api } = step;
    let inputs = given;
    let instance = await awaitSettled(api, found);
    if (instance.isDeleted) gone(instance);
    let earlier: Earlier<I> = { saved };
    const plan = (): Promise<Changes> => compare(api, instance, inputs, earlier);
    // An instance that cannot be made to match stays out of state.
    if (!instance.isShell) (await plan()).paths();
    let written = saved?.written;
    const isResumed = !saved && instance.status === "suspended";
    const resumedWith = isResumed ? databasesOf(instance)?.map(({ name }) => name) : saved?.resumedWith;
    const result = async (): Promise<Result<Outputs<O>>> => ({
      id: instance.uid,
      outputs: { ...(await outputsOf(api, instance, inputs)), resumedWith, written },
    });
    step.checkpoint(await result());

    inputs = (await kind.beforeWrite?.(step, inputs, instance)) ?? inputs;
    if (instance.isShell) {
      const created = await runCreate(kind, api, instance, inputs);
      [instance, earlier] = [created.instance, { sentByCreate: created.sent }];
    }
    if (instance.status === "suspended") {
      step.say(`resuming "${instance.name}".`);
      instance = await resume(api, instance);
    }
    const changes = await plan();
    written = changes.pending;
    step.checkpoint(await result());
    ({ instance, written } = await changes.apply(step));
    instance = (await kind.afterWrite?.(step, inputs, instance)) ?? instance;
    return result();
  }

  function observation(api: NubesApi, inputs: Inputs & I, live: Instance): Observation<I, Outputs<O>, Instance> {
    return {
      live,
      owner: async () => ({
        marker: markerOn(live),
        contents: await contentsOf(api, live),
        idle: live.status === "suspended",
      }),
      async differences() {
        if (live.isShell) return ["it has not been created yet"];
        const changes = await compare(api, live, defined(knownOr(inputs, {})));
        return [...(live.status === "suspended" ? ["it will be resumed"] : []), ...changes.describe()];
      },
      async current(saved) {
        const drift = live.isShell ? {} : kind.drift?.(saved, live.params);
        const values = { ...drift, ...(await outputsOf(api, live, saved)) } as Partial<I & Outputs<O>>;
        const isDown = live.isShell || live.status === "suspended";
        return { values, repair: isDown ? `it is ${live.status}` : await kind.needsRepair?.(api, saved, live) };
      },
    };
  }

  return {
    type: kind.type,
    noun: kind.noun,
    cloud: nubes,
    timeout: TIMEOUT,
    fields: kind.fields,
    naming: { separator: "-", fallback: "instance" },
    holdsData: true,

    key(inputs, id) {
      const { serviceId, name } = kind.nameOf(inputs);
      const { endpoint, account } = inputs.site;
      return id ? instanceKey(id) : `${endpoint} ${account} service ${serviceId} ${name.toLowerCase()}`;
    },

    async prepare(draft) {
      await settleInstanceOnDelete(draft, kind.nameOf(draft.inputs).serviceId);
      await kind.prepare?.(draft);
      await checkParams(kind, draft);
    },

    async validateChange({ api }, inputs, { id, saved }, changed) {
      // What `prepare` derives, it has checked.
      if (changed.every((key) => kind.fields[key]!.derived)) return;
      const live = await api.getInstance(id);
      const fixed = changed.filter((key) => kind.fields[key]!.onChange === "refuse");
      if (live?.isShell && fixed.length > 0) {
        throw new Problem(`${fixed.join(", ")} cannot change, even though "${live.name}" was never created.`, {
          next: "Give the resource another name in the program too. The shell stays until you remove it in the Nubes console.",
        });
      }
      if (!live || live.isShell || fixed.length > 0) return;
      kind.validateChange?.(inputs, saved, live);
      (await compare(api, live, defined(knownOr(inputs, saved)), { saved })).paths();
    },

    async observe({ api }, inputs, state) {
      const live = await (state ? api.getInstance(state.id) : findInstance(api, kind.nameOf(inputs)));
      return live && observation(api, inputs, live);
    },

    async create(step, given, saved) {
      // A new instance would have a new id, which an update cannot save.
      if (saved) gone({ uid: `"${saved.name}"` });
      // First, since a failure after the next line would leave a shell that only the console can remove.
      const inputs = (await kind.beforeWrite?.(step, given)) ?? given;
      const uid = await register(step.api, kind.nameOf(inputs), step.marker);
      step.checkpoint({ id: uid, outputs: { name: inputs.name, status: "not created", ...kind.pending } });
      return exclusively(step.api, uid, async () => converge(step, inputs, await mustGetInstance(step.api, uid)));
    },

    update: (step, inputs, live, saved) => exclusively(step.api, live.uid, () => converge(step, inputs, live, saved)),

    async delete(step, saved, live) {
      if (!live) return;
      const outcome = await exclusively(step.api, live.uid, () => removeInstance(step, kind.noun, live, saved));
      if (outcome ?? !saved.deleteBackups) mentionBackups(step, live);
      return outcome;
    },
  };
}
