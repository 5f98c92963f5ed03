export type { ProbeArgs, SlessArgs } from "./shared/args";
export { type BuildArgs, Function, type FunctionArgs } from "./function/resource";
export { Job, type JobArgs } from "./job/resource";
export { Service, type ServiceArgs } from "./service/resource";
export { Trigger, type TriggerArgs } from "./trigger/resource";
