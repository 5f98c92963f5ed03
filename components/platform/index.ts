export { Platform, type PlatformArgs, type TenantTarget } from "./platform";

export { Console, type ConsoleArgs } from "./console";
export { Crds, type CrdsArgs } from "./crds";
export { Domain, type DomainArgs, type FunctionAddress } from "./domain";
export { Operator, type OperatorArgs } from "./operator";
export { Rbac, type RbacArgs } from "./rbac";
export { Registry, type RegistryArgs } from "./registry";
export { Routing, type RoutingArgs } from "./routing";
export { Storage, type StorageArgs } from "./storage";
export { Tenant, type TenantArgs } from "./tenant";

export type { Credential } from "./credentials";
