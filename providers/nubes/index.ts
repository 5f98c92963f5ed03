export { S3Bucket, type S3BucketArgs } from "./bucket";
export { PostgresDatabase, type PostgresDatabaseArgs } from "./database";
export { Instance, type InstanceArgs } from "./instance";
export { getInstance, type GetInstanceArgs, getPostgres, type GetPostgresArgs } from "./lookup";
export type { InstanceInfo, PostgresInfo } from "./lookup";
export { Postgres, type PostgresArgs } from "./postgres";
export type { AccessArgs, AutoscaleArgs, BackupArgs, PoolerArgs } from "./postgres";
export { PostgresUser, type PostgresUserArgs } from "./user";
