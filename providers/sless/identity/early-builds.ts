// Begins the builds that function/early-build.ts explains, and removes those whose function the engine never came to.
import { once } from "node:events";
import { Deadline } from "../../../src/base/http/deadline";
import type { SlessApi } from "../../../src/clients/sless/api";
import { upload } from "../../../src/clients/sless/build";
import { dropNote, writeNote } from "../../../src/clients/sless/leftovers";
import { createObject, readBack } from "../../../src/clients/sless/objects";
import type { SlessObject } from "../../../src/clients/sless/wire";
import { HOLD_VARIABLE } from "../../../src/pod/protocol/wrapper";
import { check } from "../../core/check";
import type { AnyDefinition, Step } from "../../core/definition";
import type { Run } from "../../core/run";
import type { Declaration, Inputs } from "../../core/state";
import { beginStep } from "../../core/step";
import { artifactOf } from "../function/code";
import { workload } from "../function/definition";
import { secretsFor, specOf } from "../function/deploy";
import { type EarlyBuild, earlyBuilds } from "../function/early-build";
import type { WorkloadInputs } from "../function/fields";
import { sless } from "../shared/cloud";
import { isRetained } from "./create-note";
import { dropStaleNotes } from "./sweep";

/** The engine allows a provider 5 s to end. What is left after that has its note, and so a destroy finds it. */
const REMOVE_MS = 4000;

const definition = workload("function") as unknown as AnyDefinition;

/** Call it when the identity is checked. Nothing is written until `identitySaved`. */
export async function planEarlyBuilds(
  run: Run,
  declarations: Declaration[],
  identitySaved: Promise<void>,
): Promise<void> {
  const builds = await earlyBuilds(run);
  const ending = new AbortController();
  const mayBegin = Promise.race([identitySaved, once(ending.signal, "abort")]);
  for (const declaration of declarations) {
    // Whatever stops it, the function's own check or create meets that too, and reports it.
    const begun = mayBegin.then(() => begin(run, declaration, ending.signal)).catch(() => undefined);
    builds.set(declaration.__sless.urn, begun);
    run.atEnd(async () => {
      ending.abort();
      const early = await begun;
      if (early && !early.isTaken) await remove(run, early.inputs).catch(() => {});
    });
  }
}

async function begin(run: Run, declaration: Declaration, ending: AbortSignal): Promise<EarlyBuild | undefined> {
  ending.throwIfAborted();
  const checked = await check(run, definition, {}, declaration);
  const inputs = checked.inputs as unknown as Inputs & WorkloadInputs;
  // Only the wrapper heeds a hold.
  if (checked.failures.length > 0 || !inputs.artifact.hasWrapper || isRetained(inputs)) return undefined;

  const step = beginStep(run, definition, inputs, "create") as Step<SlessApi>;
  const { name, __sless: meta } = inputs;
  await dropStaleNotes(step, meta.identity!);
  const holders = await Promise.all([step.api.get("function", name), step.api.get("service", name)]);
  if (holders.some(Boolean)) return undefined;

  const secrets = secretsFor(inputs);
  const artifact = await artifactOf(run, inputs, secrets);
  const spec = specOf("function", { ...inputs, env: { [HOLD_VARIABLE]: "1" } }, step.marker);
  ending.throwIfAborted();
  await writeNote(step.api, meta.identity!, { kind: "function", name });
  await createObject(step.api, "function", spec);
  const uploaded = readBack(step.api, "function", spec).then(async (before): Promise<SlessObject> => {
    await upload(step.api, "function", before, artifact.zip());
    return before;
  });
  uploaded.catch(() => {});
  return { inputs, secrets, artifact, uploaded };
}

async function remove(run: Run, { name, site, __sless }: Inputs): Promise<void> {
  const api = sless.connect(site, run.settings(), new Deadline(REMOVE_MS));
  await api.delete("function", name);
  await dropNote(api, __sless.identity!, { kind: "function", name });
}
