import { createRequire } from "node:module";
import * as pulumi from "@pulumi/pulumi";
import type { OnDelete } from "./objects";
import type { Part } from "./part";

interface BucketSpec {
  bucket: pulumi.Input<string>;
  endpoint?: pulumi.Input<string>;
  region?: string;
  accessKey: unknown;
  secretKey: unknown;
  onDelete?: OnDelete;
}

type Constructor<R> = new (name: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions) => R;

/** All that is used of the AWS SDK. Even the narrowest import of its own types makes the compiler read 11 MB. */
interface Aws {
  Provider: Constructor<pulumi.ProviderResource>;
  s3: Record<"Bucket" | "BucketPublicAccessBlock", Constructor<pulumi.CustomResource>>;
}

function loadAws(): Aws {
  try {
    return createRequire(__filename)("@pulumi/aws");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    throw new pulumi.RunError(
      "storage.create needs the AWS SDK: run `npm install @pulumi/aws`, or use an existing bucket.",
    );
  }
}

/** Returns the bucket, then whatever else must exist before it is used. */
export function createBucket(name: string, args: BucketSpec, parent: Part): pulumi.CustomResource[] {
  const aws = loadAws();
  const forceDestroy = args.onDelete === "delete";
  const opts = parent.installation.afterCheck({ parent, retainOnDelete: !forceDestroy });

  if (args.endpoint) {
    const url = pulumi.interpolate`https://${args.endpoint}`;
    const provider = new aws.Provider(
      name,
      {
        // The plugin may read a bucket's tags through S3 Control, at AWS unless that has an endpoint too.
        endpoints: [{ s3: url, s3control: url }],
        region: args.region ?? "us-east-1",
        accessKey: args.accessKey,
        secretKey: args.secretKey,
        s3UsePathStyle: true,
        // Each of these would ask AWS itself, or the machine's metadata service.
        skipCredentialsValidation: true,
        skipRequestingAccountId: true,
        skipMetadataApiCheck: true,
        skipRegionValidation: true,
      },
      { parent },
    );
    // A new bucket is private. Not every other store has AWS's call for locking that in.
    return [new aws.s3.Bucket(name, { bucket: args.bucket, forceDestroy }, { ...opts, provider })];
  }

  const bucket = new aws.s3.Bucket(name, { bucket: args.bucket, region: args.region, forceDestroy }, opts);
  const block = { blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: true, restrictPublicBuckets: true };
  return [bucket, new aws.s3.BucketPublicAccessBlock(name, { bucket: bucket.id, region: args.region, ...block }, opts)];
}
