export { Platform, type PlatformArgs, type TenantTarget } from "./platform";

export { Console, type ConsoleArgs, type ConsoleOptions } from "./console";
export { Crds, type CrdsArgs } from "./crds";
export { Operator, type OperatorArgs, type OperatorOptions } from "./operator";
export { Rbac, type PolicyRule, type RbacArgs } from "./rbac";
export { Registry, type RegistryArgs } from "./registry";
export { Routing, type RoutingArgs, type RoutingOptions } from "./routing";
export { Storage, type StorageArgs } from "./storage";
export { Tenant, type Subject, type TenantArgs } from "./tenant";

export type { Credential, SecretKeyRef } from "./credentials";
