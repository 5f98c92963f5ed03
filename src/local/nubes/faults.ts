import type { FaultRow } from "../faults/types";
import { incidents } from "./rows/incidents";
import { readings } from "./rows/readings";

export const nubesFaults: FaultRow[] = [...incidents, ...readings];
