export { startLocalCloud } from "../local";
export type { FaultRow, LocalCloud, LocalCloudEnv, LocalCloudOptions, LogLine, RequestRecord, Timing } from "../local";
