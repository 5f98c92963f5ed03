export { mocks, type SlessMocks } from "../../../providers/mocks";
export { startLocalCloud } from "../local-cloud";
export type {
  FaultRow,
  LocalCloud,
  LocalCloudEnv,
  LocalCloudOptions,
  LogLine,
  RequestRecord,
  Timing,
} from "../local-cloud";
export type { Invocation } from "../stack/deployed/invocation";
export { createEnvironment } from "./environment";
export type { Environment, EnvironmentConfig, EnvironmentOptions, RemoteOptions } from "./types";
