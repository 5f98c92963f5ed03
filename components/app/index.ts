export type { DatabaseConnection } from "./connection";
export { CronFunction, type CronFunctionArgs } from "./cron-function";
export { Database, type DatabaseArgs } from "./database";
export { DatabaseLogin, type DatabaseLoginArgs } from "./database-login";
export { HttpFunction, type HttpFunctionArgs } from "./http-function";
export { linkEnv, type LinkOptions, type Links } from "./link";
export { Migrations, type MigrationsArgs } from "./migrations";
