// What Nubes can tell of a login without any SQL.
import type { Deadline } from "../../../src/base/http/deadline";
import type { NubesApi } from "../../../src/clients/nubes/api";
import { SERVICES } from "../../../src/clients/nubes/assumptions";
import { findInstance } from "../../../src/clients/nubes/instances";
import { named, usersOf } from "../../../src/clients/nubes/outputs";
import type { Instance } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import { resolveSettings } from "../../../src/base/settings";
import type { SlessApi } from "../../../src/clients/sless/api";
import type { Draft } from "../../core/definition";
import type { Run } from "../../core/run";
import { accountOf, describeSite, locate } from "../../core/site";
import { isKnown } from "../../core/unknown";
import { nubes } from "../../nubes/shared/cloud";
import type { LoginInputs } from "./fields";

export function locateInstance({ inputs, run, refuse }: Draft<LoginInputs, SlessApi>): void {
  const place = { endpoint: inputs.nubesEndpoint };
  inputs.nubesSite = locate(nubes, resolveSettings(run.sources, place), place, undefined, refuse);
}

function connect(run: Run, { nubesSite }: LoginInputs, deadline: Deadline): NubesApi {
  return nubes.connect(nubesSite, resolveSettings(run.sources), deadline);
}

/** Undefined only if it is gone. To another account it looks the same. */
export async function instanceOf(run: Run, inputs: LoginInputs, deadline: Deadline): Promise<Instance | undefined> {
  const instance = await connect(run, inputs, deadline).getInstance(inputs.instanceId);
  if (instance || accountOf(nubes, resolveSettings(run.sources)) === inputs.nubesSite.account) return instance;
  throw new Problem(`its instance is at ${describeSite(inputs.nubesSite)}, and the Nubes token is another account's.`, {
    next: "Nothing was changed. Use a token of the account that made it.",
  });
}

/** An owner with a generated name is a ddl_user. One that the program names may have been made as anything. */
export async function checkOwner({ inputs, run, api, refuse }: Draft<LoginInputs, SlessApi>): Promise<void> {
  const { instance: name, owner } = inputs.named;
  if (!api || !owner || !isKnown(owner, inputs.nubesSite)) return;
  const client = connect(run, inputs, api.deadline);
  const instance = isKnown(inputs.instanceId)
    ? await client.getInstance(inputs.instanceId)
    : name && isKnown(name) && (await findInstance(client, { name, serviceId: SERVICES.postgres }));
  if (!instance || named(usersOf(instance), owner)?.role !== "app_user") return;
  refuse(
    "",
    `the database's owner "${owner}" is an app_user, which lacks CREATEROLE and so cannot make a login. ` +
      "Nubes cannot change a user's role: link the Database itself.",
  );
}
