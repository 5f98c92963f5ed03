// An instance's parameters before it exists: checking them in preview, and running the create.
import { isDeepStrictEqual } from "node:util";
import type { NubesApi } from "../../../src/clients/nubes/api";
import { TEXTS } from "../../../src/clients/nubes/assumptions";
import { formOf } from "../../../src/clients/nubes/catalogue";
import { complete, faultsIn, fieldAt, fieldOf, fill, mergeForms, missingFrom } from "../../../src/clients/nubes/form";
import { createInstance } from "../../../src/clients/nubes/instances";
import { sameValue, valueAt } from "../../../src/clients/nubes/params";
import type { Instance, Json, Param } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Draft } from "../../core/definition";
import { namesOf } from "../../core/fields";
import type { Inputs } from "../../core/state";
import { isKnown } from "../../core/unknown";
import type { InstanceInputs, InstanceKind } from "./kind";

export const codesOf = (form: Param[]): string[] => form.map((param) => param.code);

/** Checks the arguments that have changed against the catalogue. */
export async function checkParams<I extends InstanceInputs>(
  kind: InstanceKind<I, unknown>,
  draft: Draft<I, NubesApi>,
): Promise<void> {
  const { api, inputs, previous, refuse } = draft;
  const service = kind.nameOf(inputs);
  const settings = namesOf(kind.fields, ({ onChange, derived }) => onChange === "update" && !derived) as (keyof I)[];
  const unchanged = previous && settings.every((key) => isDeepStrictEqual(previous[key], inputs[key]));
  if (!api || unchanged || !isKnown(service.serviceId)) return;
  const [create, modify] = await Promise.all(["create", "modify"].map((name) => formOf(api, service, name)));
  if (!create) return;

  const form = previous ? mergeForms(modify, create) : mergeForms(create, modify);
  const wanted = kind.params(inputs, codesOf(form));
  const before = previous && kind.params(previous, codesOf(form));
  const faults = faultsIn(form, wanted, isKnown);
  for (const { path, reason } of faults) {
    if (!before || !sameValue(valueAt(before, path), valueAt(wanted, path))) refuse(kind.argumentFor(path), reason);
  }
  if (previous || inputs.adopt || !isKnown(settings.map((key) => inputs[key]))) return;

  // What only modify takes is sent right after the create, so it must be whole too.
  const asked = form.filter(({ code }) => fieldOf(create, code) || valueAt(wanted, [code]) !== undefined);
  for (const path of missingFrom(asked, complete(asked, [wanted, kind.fallbacks?.create ?? {}]))) {
    if (!fieldOf(create, path[0]!) && path.length < 3) continue;
    const values = fieldAt(form, path)?.values;
    const choices = values ? `; choose from ${values.join(", ")}` : "";
    refuse(kind.argumentFor(path), `is required, and Nubes has no default for it${choices}.`);
  }
}

/** Runs the create of a shell. Returns the instance, and the parameters that the create took. */
export async function runCreate<I extends InstanceInputs>(
  kind: InstanceKind<I, unknown>,
  api: NubesApi,
  shell: Instance,
  inputs: Inputs & I,
): Promise<{ instance: Instance; sent: Json }> {
  let sent: Json = {};
  try {
    const instance = await createInstance(api, shell, (form) => {
      const wanted = kind.params(inputs, codesOf(form));
      sent = Object.fromEntries(Object.entries(wanted).filter(([code]) => fieldOf(form, code)));
      return fill(form, [sent, kind.fallbacks?.create ?? {}]);
    });
    return { instance, sent };
  } catch (error) {
    if (!(error instanceof Problem && TEXTS.invalidJson.test(error.said ?? ""))) throw error;
    throw error.advise(
      `The JSON in ${kind.argumentFor(["jsonParameters"])} (jsonParameters) was valid: Nubes is known to refuse it on a create. ` +
        "Remove it, run `pulumi up` to finish the instance, and then put it back.",
    );
  }
}
