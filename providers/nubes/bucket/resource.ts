import * as pulumi from "@pulumi/pulumi";
import type { Linkable, LinkContext, LinkVariables } from "../../core/linkable";
import { type CommonArgs, Resource, type Shape } from "../../core/resource";
import type { PostgresDatabaseArgs } from "../database/resource";
import { typeTest } from "../../core/type-test";
import { bucketFields } from "./fields";

/** Nubes cannot modify a bucket, so none of its options can change. */
export interface S3BucketArgs extends CommonArgs, Pick<PostgresDatabaseArgs, "onDelete"> {
  /** The id of the S3 storage (service 12) that holds it. */
  storageId: pulumi.Input<string>;
  /**
   * Each bucket is an instance in Nubes. Give this to adopt one whose instance has another name.
   * @default the bucket's name
   */
  instanceName?: pulumi.Input<string>;
  /**
   * The most that it may hold.
   * @default no limit
   */
  maxSizeBytes?: pulumi.Input<number>;
  /**
   * Lets anyone read its objects.
   * @default false
   */
  readAll?: pulumi.Input<boolean>;
  /**
   * Lets anyone list its objects.
   * @default false
   */
  listAll?: pulumi.Input<boolean>;
  /**
   * Lets anyone read its CORS settings.
   * @default false
   */
  corsAll?: pulumi.Input<boolean>;
  /**
   * The storage class of new objects.
   * @default "HOT"
   */
  placement?: pulumi.Input<"HOT" | "COLD">;
}

const shape: Shape<S3BucketArgs, typeof bucketFields> = {
  type: "nubes.S3Bucket",
  fields: bucketFields,
  outputs: { endpoint: "plain" },
  lasting: { endpoint: [] },
};

/**
 * A bucket in Nubes S3 storage. It is never replaced. Its `name` has 3 to 63 lower-case letters, digits and inner
 * hyphens.
 *
 * @example
 * ```ts
 * const storage = new nubes.Instance("storage", { serviceId: 12, params: { displayName: "team_a" } });
 * const logs = new nubes.S3Bucket("logs", { storageId: storage.id });
 * ```
 */
export class S3Bucket extends Resource implements Linkable {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/nubes:S3Bucket`. */
  static override readonly isInstance = typeTest<S3Bucket>("pulumi-nodejs:dynamic/nubes:S3Bucket");

  /** The URL for S3 clients. The argument of this name is the Nubes API's, as on every resource. */
  declare readonly endpoint: pulumi.Output<string>;

  constructor(name: string, args: S3BucketArgs, opts?: pulumi.CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Links as `KEY_BUCKET` and `KEY_ENDPOINT`. */
  linkVariables({ prefix }: LinkContext): LinkVariables {
    return { [`${prefix}_BUCKET`]: this.name, [`${prefix}_ENDPOINT`]: this.endpoint };
  }

  /**
   * The bucket as a link that also sets `KEY_ACCESS_KEY_ID` and `KEY_SECRET_ACCESS_KEY`, as secrets. A storage's keys
   * open all its buckets, so none is handed out unasked: take them from the Nubes console.
   *
   * @example
   * ```ts
   * const files = bucket.withKeys({
   *   accessKeyId: config.requireSecret("s3KeyId"),
   *   secretAccessKey: config.requireSecret("s3Key"),
   * });
   * new HttpFunction("api", { sourceDir: "./api", link: { files } });
   * ```
   */
  withKeys(keys: { accessKeyId: pulumi.Input<string>; secretAccessKey: pulumi.Input<string> }): Linkable {
    if (!keys?.accessKeyId || !keys.secretAccessKey) {
      throw new pulumi.RunError("withKeys needs both accessKeyId and secretAccessKey.");
    }
    // A key that was piped into the config may end in a newline.
    const clean = (key: pulumi.Input<string>): pulumi.Output<string> => pulumi.secret(key).apply((text) => text.trim());
    return {
      linkVariables: (context) => ({
        ...this.linkVariables(context),
        [`${context.prefix}_ACCESS_KEY_ID`]: clean(keys.accessKeyId),
        [`${context.prefix}_SECRET_ACCESS_KEY`]: clean(keys.secretAccessKey),
      }),
    };
  }
}
