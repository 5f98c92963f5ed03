import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { after } from "../../providers/core/engine";
import { typeTest } from "../../providers/core/type-test";
import { check, httpsHost, input, rule, text } from "./arguments";
import { createBucket } from "./bucket";
import { credential, isSecretKeyRef, type Credential } from "./credentials";
import { onDelete, type OnDelete } from "./objects";
import { Part } from "./part";

/** The bucket for uploaded code, and the keys to it. */
export interface StorageArgs {
  /** The S3 service, as a host or an https:// URL. Leave it out for AWS, and set `region`. */
  endpoint?: pulumi.Input<string>;
  /** The bucket's region. */
  region?: string;
  /** Holds the functions' code. */
  bucket: pulumi.Input<string>;
  /** The operator's keys. A change restarts it. */
  accessKey: Credential;
  /** The secret half of `accessKey`. */
  secretKey: Credential;
  /**
   * Makes the bucket, private, with `@pulumi/aws`: at `endpoint` with the keys above, or else on AWS with the stack's
   * AWS provider.
   * @default false
   */
  create?: boolean;
  /**
   * For a bucket made here. Warning: `delete` empties it too.
   * @default "retain"
   */
  onDelete?: OnDelete;
}

const bucketName = text.regex(
  /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/,
  "must be a bucket's name alone: 3 to 63 lower-case letters, digits, and inner hyphens and dots",
);

/** @internal */
export const storageSchema = z
  .strictObject({
    endpoint: input("storage.endpoint", httpsHost("the operator puts https:// before it for every build")).optional(),
    region: text.regex(/^[\w-]+$/, "must be a region's name, such as eu-central-1").optional(),
    bucket: input("storage.bucket", bucketName),
    accessKey: credential("storage.accessKey"),
    secretKey: credential("storage.secretKey"),
    create: z.boolean().optional(),
    onDelete: onDelete.unwrap().optional(),
  })
  .check(
    rule("endpoint", "is required, or region for AWS", (args) => (args.endpoint ?? args.region) !== undefined),
    rule("create", "needs accessKey and secretKey as values: Pulumi does not read an existing Secret", (args) => {
      return !(args.create && args.endpoint && [args.accessKey, args.secretKey].some(isSecretKeyRef));
    }),
  );

const awsHost = (region = ""): string => `s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
const hidden = (key: Credential): Credential => (isSecretKeyRef(key) ? key : pulumi.secret(key));

/**
 * The bucket that uploaded code is kept in and built from.
 * @example
 * const storage = new Storage("code", { endpoint: "s3.example.com", bucket: "sless-code", accessKey, secretKey });
 */
export class Storage extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Storage`. */
  static override readonly isInstance = typeTest<Storage>("sless:platform:Storage");

  /** The bare host, as the operator takes it. */
  readonly endpoint: pulumi.Output<string>;
  /** The bucket's name. Whatever uses it waits for a bucket that is made here. */
  readonly bucketName: pulumi.Output<string>;
  /** The `aws.s3.Bucket`, with `create`. */
  readonly bucket?: pulumi.CustomResource;
  /** @internal */
  readonly keys: { accessKey: Credential; secretKey: Credential };

  constructor(name: string, args: StorageArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = check(`Storage "${name}"`, storageSchema, args);
    super("Storage", name, opts);

    this.keys = { accessKey: hidden(settings.accessKey), secretKey: hidden(settings.secretKey) };
    const created = settings.create ? createBucket(name, { ...settings, ...this.keys }, this) : [];
    this.bucket = created[0];
    this.bucketName = after(created, settings.bucket);
    this.endpoint = pulumi.output(settings.endpoint ?? awsHost(settings.region));
    this.registerOutputs({ endpoint: this.endpoint, bucketName: this.bucketName });
  }
}
