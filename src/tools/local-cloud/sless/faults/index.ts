import type { FaultRow } from "../../faults/types";
import { assumptionFaults } from "./assumptions";
import { builds, lifecycle } from "./controllers";
import { byDesign, jobsAndCalls, transport, validation } from "./requests";

export const slessFaults: FaultRow[] = [
  ...lifecycle,
  ...builds,
  ...jobsAndCalls,
  ...validation,
  ...transport,
  ...byDesign,
  ...assumptionFaults,
];
