import type { FaultRow } from "../../faults/types";
import { incidents } from "./incidents";
import { variants } from "./variants";

export const nubesFaults: FaultRow[] = [...incidents, ...variants];
