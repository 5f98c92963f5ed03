export { S3Bucket, type S3BucketArgs } from "./bucket/resource";
export { PostgresDatabase, type PostgresDatabaseArgs } from "./database/resource";
export { Instance, type InstanceArgs } from "./any-instance/resource";
export { getInstance, type GetInstanceArgs, getPostgres, type GetPostgresArgs } from "./lookup/resource";
export type { InstanceInfo, LookupOptions, PostgresInfo } from "./lookup/resource";
export { Postgres, type PostgresArgs } from "./postgres/resource";
export type { AccessArgs, AutoscaleArgs, BackupArgs, PoolerArgs } from "./postgres/resource";
export { PostgresUser, type PostgresUserArgs } from "./user/resource";
