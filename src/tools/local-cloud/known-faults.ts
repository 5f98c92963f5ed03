import { incidents } from "./nubes/faults/incidents";
import { variants } from "./nubes/faults/variants";
import { slessFaults } from "./sless/faults";
import type { Api, FaultRow } from "./faults/types";

const rows: Record<Api, FaultRow[]> = { nubes: [...incidents, ...variants], sless: slessFaults };

interface KnownFault {
  id: string;
  aliases: string[];
  api: Api;
  description: string;
}

/** Every fault that can be asked for by name. */
export const knownFaults: readonly KnownFault[] = (["nubes", "sless"] as const).flatMap((api) =>
  rows[api].map(({ id, aliases = [], description = "" }) => ({ id, aliases, api, description })),
);

export function findFault(name: string): FaultRow {
  const wanted = name.trim().toLowerCase();
  const row = Object.values(rows)
    .flat()
    .find(({ id, aliases = [] }) => [id, ...aliases].some((known) => known.toLowerCase() === wanted));
  if (row) return row;
  throw new Error(`Unknown fault "${name}". The known ones are: ${knownFaults.map(({ id }) => id).join(", ")}.`);
}
