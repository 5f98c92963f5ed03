import { NotYet } from "../../base/http/deadline";
import { backoff } from "../../base/http/schedule";
import { isSuccess } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { isOutage, quote, type SlessApi } from "./api";
import { OWNER_VARIABLE, WAITS } from "./assumptions";
import type { Kind, SlessObject, Spec } from "./wire";

/** Creates an object exactly once, through outages, lost replies and a name that is still being freed. */
export async function createObject(api: SlessApi, kind: Kind, spec: Spec): Promise<void> {
  let mayHaveLanded = false;
  const attempt = async (waitedMs: number): Promise<true | NotYet> => {
    const reply = await api.post(kind, spec);
    if (isSuccess(reply)) return true;
    if (reply.status !== 409 && !isOutage(reply)) throw api.refusal(`creating the ${kind}`, reply);
    mayHaveLanded ||= isOutage(reply);

    // If a lagging read hides it, the next POST gets a 409 and we look again: the name cannot be taken twice.
    const holder = await api.get(kind, spec.name);
    if (holder && mayHaveLanded && !belongsToAnother(holder, spec)) return true;
    if (reply.status === 409 && waitedMs > (holder ? WAITS.lingerMs : WAITS.conflictMs)) {
      throw new Problem(`the name "${spec.name}" stays taken by another ${kind}.`, {
        said: quote(reply),
        next: "Choose another name, or set adopt: true to take that one over.",
      });
    }
    return new NotYet(reply.status === 409 ? "the name is still taken" : "sless is not answering", {
      said: quote(reply),
    });
  };
  await api.deadline.until(`sless to accept the ${kind}`, attempt, backoff);
}

function belongsToAnother(holder: SlessObject, spec: Spec): boolean {
  if ("env" in spec) return ![undefined, spec.env[OWNER_VARIABLE]].includes(holder.env?.[OWNER_VARIABLE]);
  return ![undefined, spec.function].includes(holder.function);
}

/** The server ignores a field that it does not know (A17), so only a read shows that a write held. */
export async function readBack(api: SlessApi, kind: Kind, spec: Spec): Promise<SlessObject> {
  return api.deadline.until(`the ${kind} to read back as written`, async (waitedMs) => {
    const stored = await api.get(kind, spec.name);
    const faults = stored ? differences(spec, stored) : [`the ${kind} is not there`];
    if (stored && faults.length === 0) return stored;
    if (waitedMs < WAITS.cacheLagMs * (stored ? 1 : 6)) return new NotYet(faults.join("; "));
    throw new Problem(`sless accepted the ${kind} but did not keep it as sent: ${faults.join("; ")}.`, {
      next: "The operator may be old, or name a field differently: run `pulumi-sless doctor --write`.",
    });
  });
}

/** How an object departs from a spec, field by field. Values that may be secret are not shown. */
export function differences(spec: Partial<Spec>, object: SlessObject): string[] {
  return Object.entries(spec).flatMap(([field, wanted]: [string, unknown]) => {
    if (field === "env") return variableDifferences(wanted as Record<string, string>, object.env ?? {});
    const actual = object[field as keyof SlessObject];
    // Go leaves a zero out of its JSON.
    if ((wanted || undefined) === (actual || undefined)) return [];
    if (field === "eventJson") return wanted === undefined ? [] : [`event ${actual ? "differs" : "is missing"}`];
    return [`${field} is ${actual === undefined ? "missing" : JSON.stringify(actual)}, not ${JSON.stringify(wanted)}`];
  });
}

function variableDifferences(wanted: Record<string, string>, actual: Record<string, string>): string[] {
  return Object.keys({ ...wanted, ...actual })
    .filter((name) => name !== OWNER_VARIABLE && wanted[name] !== actual[name])
    .map((name) => `env.${name} ${name in wanted ? (name in actual ? "differs" : "is missing") : "is extra"}`);
}

/** Reads an object that was there a moment ago. */
export async function mustGet(api: SlessApi, kind: Kind, name: string): Promise<SlessObject> {
  const object = await api.deadline.within(WAITS.cacheLagMs, `the ${kind} "${name}"`, () => api.get(kind, name));
  if (object) return object;
  throw new Problem(`there is no ${kind} "${name}" in the namespace "${api.namespace}".`, {
    next: "Check the name. If it was deleted outside Pulumi, run `pulumi refresh`, then `pulumi up`.",
  });
}

export async function deleteObject(api: SlessApi, kind: Kind, name: string): Promise<void> {
  await api.delete(kind, name);
  const next = "Its finalizer has not finished; the operator's log says why.";
  await api.deadline.until(`the ${kind} "${name}" to go`, async () =>
    (await api.get(kind, name)) ? new NotYet("sless still has it", { next }) : true,
  );
}
