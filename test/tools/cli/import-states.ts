// Terraform states in each shape that the Nubes provider has had. Their settings are stale, and they hold secrets.
export const SECRET = "hunter2-from-the-state";

type Ids = Record<"pg" | "storage" | "bucket", string>;

export const resource = (type: string, name: string, attributes: object, more: any = {}) => ({
  mode: more.mode ?? "managed",
  module: more.module,
  type,
  name,
  instances: [{ index_key: more.key, attributes }],
});

export const stateOf = (...resources: object[]) => JSON.stringify({ version: 4, serial: 1, resources });

const bucketOptions = { bucket_name: "uploads", read_all: false, list_all: false, cors_all: false, placement: "HOT" };

const members = (pg: string) => [
  resource(
    "nubes_postgres_user",
    "all",
    { postgres_id: pg, username: "shop_owner", role: "app_user", password: SECRET },
    { key: "it's" },
  ),
  resource(
    "nubes_postgres_user",
    "all",
    { postgres_id: pg, username: "Reader", role: "app_user", mtls_access: true },
    { key: 1 },
  ),
  resource(
    "nubes_postgres_database",
    "shop",
    { postgres_id: pg, db_name: "shop_db", db_owner: "stale" },
    { module: "module.data" },
  ),
];

export const SHAPES = {
  grouped: ({ pg, storage, bucket }: Ids) =>
    stateOf(
      resource("nubes_postgres", "main", {
        id: pg.toUpperCase(),
        resource_name: "shop-db",
        cluster_configuration: { cpu: 500, memory: 4096, disk: 10, replicas: 1 },
        access_configuration: { master_ip_space: "no-needed", master_access_list: "[]" },
        backup_configuration: { s3_uid: "files" },
        vault_secrets: { users: JSON.stringify({ shop_owner: { password: SECRET } }) },
        suspend_on_destroy: false,
      }),
      ...members(pg.toUpperCase()),
      resource("nubes_s3", "files", { id: storage, resource_name: "files", display_name: "files" }),
      resource("nubes_s3bucket", "uploads", { id: bucket, ...bucketOptions, s3_user_uid: "files", max_size: "-1" }),
    ),
  flat: ({ pg, bucket }: Ids) =>
    stateOf(
      resource("nubes_postgres", "main", {
        id: pg,
        resource_c_p_u: 500,
        resource_memory: 4096,
        allow_no_s_s_l: true,
        delete_mode: "delete",
      }),
      ...members(pg),
      resource("nubes_s3bucket", "uploads", { id: bucket, ...bucketOptions, delete_mode: "delete" }),
    ),
  "hand-written": ({ pg, bucket }: Ids) =>
    stateOf(
      resource("nubes_postgres", "main", { id: pg, name: "old-name", cpu: 500, ram: 4096, admin_password: SECRET }),
      resource("nubes_s3_bucket", "uploads", { id: bucket, ...bucketOptions, max_size: 0 }),
    ),
};
