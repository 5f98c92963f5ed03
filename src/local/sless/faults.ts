import type { FaultRow } from "../faults/types";
import { assumptionFaults } from "./rows/assumptions";
import { builds, lifecycle } from "./rows/controllers";
import { byDesign, jobsAndCalls, transport, validation } from "./rows/requests";

export const slessFaults: FaultRow[] = [
  ...lifecycle,
  ...builds,
  ...jobsAndCalls,
  ...validation,
  ...transport,
  ...byDesign,
  ...assumptionFaults,
];
