// What Nubes can tell of a login without any SQL.
import type { Deadline } from "../../../src/base/http/deadline";
import { SERVICES } from "../../../src/clients/nubes/assumptions";
import { findInstance } from "../../../src/clients/nubes/instances";
import { named, usersOf } from "../../../src/clients/nubes/outputs";
import type { Instance } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import { resolveSettings } from "../../../src/base/settings";
import type { SlessApi } from "../../../src/clients/sless/api";
import { under, underSaved } from "../../core/account";
import type { Draft } from "../../core/definition";
import type { Run } from "../../core/run";
import { accountOf, describeSite, locate } from "../../core/site";
import { isKnown } from "../../core/unknown";
import { nubes } from "../../nubes/shared/cloud";
import type { LoginInputs } from "./fields";

export function locateInstance({ inputs, run, settings, refuse }: Draft<LoginInputs, SlessApi>): void {
  if (settings.local) delete inputs.nubesProvider;
  if (inputs.isRemote) return;
  const place = { endpoint: inputs.nubesEndpoint };
  inputs.nubesSite = locate(
    nubes,
    resolveSettings(under(run, inputs.nubesProvider).sources, place),
    place,
    undefined,
    refuse,
  );
}

/** All that a login needs of its instance. Of another stack's, nothing is known. */
export type InstanceStatus = Partial<Pick<Instance, "status">>;

/** Undefined only if it is gone. To another account it looks the same. */
export async function instanceOf(
  run: Run,
  inputs: LoginInputs,
  deadline: Deadline,
): Promise<InstanceStatus | undefined> {
  const { nubesSite: site, nubesProvider, instanceId } = inputs;
  if (!site) return {};
  const settings = underSaved(run, nubes, site, nubesProvider).settings();
  const instance = await nubes.connect(site, settings, deadline).getInstance(instanceId);
  if (instance || accountOf(nubes, settings) === site.account) return instance;
  throw new Problem(`its instance is at ${describeSite(site)}, and the Nubes token is another account's.`, {
    next: "Nothing was changed. Use a token of the account that made it.",
  });
}

/** An owner with a generated name is a ddl_user. One that the program names may have been made as anything. */
export async function checkOwner({ inputs, run, api, refuse }: Draft<LoginInputs, SlessApi>): Promise<void> {
  const { instance: name, owner } = inputs.named;
  if (!api || !owner || !inputs.nubesSite || !isKnown(owner, inputs.nubesSite)) return;
  const client = nubes.connect(inputs.nubesSite, under(run, inputs.nubesProvider).settings(), api.deadline);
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
