// Nubes lets everyone connect to an external address whose allow list is empty. That must be asked for.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { EVERYONE, liveValue, NO_ADDRESS } from "../../../src/clients/nubes/postgres-params";
import type { Json } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Draft } from "../../core/definition";
import { isKnown } from "../../core/unknown";
import type { PostgresInputs } from "./fields";

const ADDRESSES = [
  ["ipSpace", "allow"],
  ["replicaIpSpace", "replicaAllow"],
] as const;

const WAY_OUT = `List the networks that may connect, or ["${EVERYONE}"] to admit everyone.`;

const isOpen = (ipSpace: unknown, allow: unknown): boolean =>
  Boolean(ipSpace) && ipSpace !== NO_ADDRESS && !(Array.isArray(allow) && allow.length > 0);

/** For an instance that the stack makes. An adopted one may have a list that the program does not give. */
export function checkAccess({ inputs: { access, __sless }, refuse }: Draft<PostgresInputs, NubesApi>): void {
  for (const [ipSpace, allow] of __sless.adopted ? [] : ADDRESSES) {
    if (!isKnown(access?.[ipSpace], access?.[allow]) || !isOpen(access?.[ipSpace], access?.[allow])) continue;
    refuse(`access.${allow}`, `is needed with access.${ipSpace}: without a list, everyone may connect. ${WAY_OUT}`);
  }
}

/** Refuses a modify after which everyone may connect to an address, unless everyone already may. */
export function refuseOpening({ access }: PostgresInputs, live: Json): void {
  for (const [ipSpace, allow] of ADDRESSES) {
    const [liveSpace, liveList] = [liveValue(live, `access.${ipSpace}`), liveValue(live, `access.${allow}`)];
    if (isOpen(liveSpace, liveList) || !isOpen(access?.[ipSpace] ?? liveSpace, access?.[allow] ?? liveList)) continue;
    throw new Problem(`access.${allow} would be empty, so everyone could connect to the external address.`, {
      next: `Nothing was changed. ${WAY_OUT}`,
    });
  }
}
