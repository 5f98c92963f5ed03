export type { ProbeArgs, SlessArgs } from "./args";
export { Function, type FunctionArgs } from "./function";
export { Job, type JobArgs } from "./job";
export { Service, type ServiceArgs } from "./service";
export { Trigger, type TriggerArgs } from "./trigger";
