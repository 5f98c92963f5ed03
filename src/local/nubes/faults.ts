import type { FaultRow } from "../faults/types";

export const nubesTiming = { operationMs: 100, lockTailMs: 50 };

export interface NubesDialect {
  catalogue: "grouped" | "flat";
}

export const nubesDialect: NubesDialect = { catalogue: "grouped" };

export const nubesFaults: FaultRow[] = [];
