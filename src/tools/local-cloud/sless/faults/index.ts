import type { FaultRow } from "../../faults/types";
import { assumptionFaults } from "./assumptions";
import { builds, lifecycle } from "./controllers";
import { byDesign, jobsAndCalls, transport, validation } from "./requests";
import { podFaults } from "./pods";

export const slessFaults: FaultRow[] = [
  ...lifecycle,
  ...builds,
  ...jobsAndCalls,
  ...podFaults,
  ...validation,
  ...transport,
  ...byDesign,
  ...assumptionFaults,
];
