import { operation, ServiceId, type Param, type Service } from "./types";

const S3_REALM = "s3.msk-1.ngcloud.ru";

const quota = (id: number, code: string, max: number, initial: number): Param => ({
  id,
  code,
  type: "integer > 0",
  range: [1, max],
  default: String(initial),
  optional: true,
});

export const S3_QUOTAS = [
  quota(50, "maxSizeGbPerUser", 50_000, 1024),
  quota(51, "maxObjectsPerBucket", 10_000_000, 10_000_000),
  quota(52, "maxBucketsPerUser", 1000, 25),
];

export const s3Service: Service = {
  id: ServiceId.s3,
  short: "s3",
  title: "S3",
  realms: [S3_REALM],
  operations: [
    operation(
      1,
      "create",
      { id: 163, code: "resourceRealm", type: "string", values: [S3_REALM], default: S3_REALM },
      { id: 320, code: "displayName", type: "string", regex: "^[a-zA-Z0-9_]{1,61}[a-zA-Z0-9]$" },
    ),
    operation(4, "modify", ...S3_QUOTAS),
    operation(2, "suspend"),
    operation(3, "resume"),
    operation(5, "delete"),
    operation(407, "reconcile"),
    operation(
      6,
      "create_sub_user",
      { id: 60, code: "subUserName", type: "string" },
      { id: 61, code: "subUserAccess", type: "string", values: ["read", "write", "readwrite", "full"] },
    ),
    operation(7, "delete_sub_user", { id: 63, code: "subUserName", type: "string" }),
  ],
};

export const bucketService: Service = {
  id: ServiceId.bucket,
  short: "s3bucket",
  title: "S3 bucket",
  realms: [S3_REALM],
  operations: [
    operation(
      51,
      "create",
      { id: 124, code: "s3UserUid", type: "uuid", refersTo: ServiceId.s3 },
      { id: 125, code: "bucketName", type: "string", regex: "^[a-z0-9-]+$" },
      { id: 126, code: "maxSize", type: "string", regex: "^(-1|[0-9]+)$", default: "-1" },
      { id: 127, code: "readAll", type: "boolean", default: "false" },
      { id: 128, code: "listAll", type: "boolean", default: "false" },
      { id: 129, code: "corsAll", type: "boolean", default: "false" },
      { id: 130, code: "placement", type: "string", values: ["HOT", "COLD"], default: "HOT" },
    ),
    operation(52, "delete"),
  ],
};
