import { createCipheriv, createHash, pbkdf2Sync, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { GuardedFolder } from "../base/guarded-folder";
import { quietPort } from "../base/listen";

export const HOST = "127.0.0.1";

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
}

export interface Bucket {
  name: string;
  readAll: boolean;
  listAll: boolean;
}

const SERVE = `command -v minio >/dev/null || { echo "$2"; exit; }
exec minio server "$3" --address "$1" --certs-dir certs`;
const MISSING =
  "a bucket in the local cloud needs `minio` on PATH. Install it with `brew install minio`, or conda-forge's minio-server.";
const READY_TRIES = 300;

/** One MinIO server, as its administrator sees it. */
export class Minio {
  private readonly root: Keys = { accessKeyId: "root", secretAccessKey: randomBytes(20).toString("hex") };
  private readonly client = new AwsClient({ ...this.root, service: "s3", region: "us-east-1", retries: 5 });
  private readonly folder = new GuardedFolder({
    name: "MinIO",
    env: {
      MINIO_ROOT_USER: this.root.accessKeyId,
      MINIO_ROOT_PASSWORD: this.root.secretAccessKey,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      // Or it refuses a folder on the system's own disk.
      MINIO_CI_CD: "on",
      HOME: ".",
    },
  });
  port = 0;

  async start(data = "data"): Promise<void> {
    this.port = await quietPort();
    await this.folder.run(SERVE, [`${HOST}:${this.port}`, MISSING, data], "API: ");
    for (let tries = 0; tries < READY_TRIES; tries++) {
      if ((await fetch(`http://${HOST}:${this.port}/minio/health/cluster`, { method: "HEAD" })).ok) return;
      await sleep(100);
    }
    throw new Error("MinIO did not become ready.");
  }

  async addBucket({ name, readAll, listAll }: Bucket): Promise<void> {
    await this.call("PUT", `/${name}`);
    const allow = (Action: string, path: string): object => ({
      Effect: "Allow",
      Principal: "*",
      Action,
      Resource: `arn:aws:s3:::${name}${path}`,
    });
    const Statement = [readAll && allow("s3:GetObject", "/*"), listAll && allow("s3:ListBucket", "")].filter(Boolean);
    if (Statement.length === 0) return;
    await this.call("PUT", `/${name}?policy`, JSON.stringify({ Version: "2012-10-17", Statement }));
  }

  removeBucket(name: string): Promise<void> {
    return this.call("DELETE", `/${name}`, undefined, { "x-minio-force-delete": "true" });
  }

  /** Or gives a user that exists this secret. */
  async addUser({ accessKeyId, secretAccessKey }: Keys): Promise<void> {
    const [admin, user] = ["/minio/admin/v3", encodeURIComponent(accessKeyId)];
    await this.call(
      "PUT",
      `${admin}/add-user?accessKey=${user}`,
      this.seal({ secretKey: secretAccessKey, status: "enabled" }),
    );
    await this.call("PUT", `${admin}/set-user-or-group-policy?policyName=readwrite&userOrGroup=${user}&isGroup=false`);
  }

  stop(): Promise<void> {
    return this.folder.remove();
  }

  private async call(
    method: string,
    path: string,
    body?: string | Buffer,
    headers?: Record<string, string>,
  ): Promise<void> {
    // The administrator's routes take no unsigned body.
    const hash = createHash("sha256")
      .update(body ?? "")
      .digest("hex");
    const init = { method, body, headers: { ...headers, "x-amz-content-sha256": hash } };
    const reply = await this.client.fetch(`http://${HOST}:${this.port}${path}`, init);
    const text = await reply.text();
    // A cloud that was killed may have done this already.
    if (!reply.ok && !/BucketAlreadyOwnedByYou|NoSuchBucket/.test(text))
      throw new Error(`MinIO answered ${reply.status} to ${method} ${path.split("?")[0]}: ${text}`);
  }

  /** Those routes take a secret only in MinIO's own envelope: a salt, the cipher's id, a nonce, and one last fragment. */
  private seal(value: object): Buffer {
    const [salt, nonce, PBKDF2_AES_GCM, LAST] = [randomBytes(32), randomBytes(8), 2, 0x80];
    const key = pbkdf2Sync(this.root.secretAccessKey, salt, 8192, 32, "sha256");
    const fragment = (number: number, text: string, associated: Buffer): Buffer => {
      const cipher = createCipheriv("aes-256-gcm", key, Buffer.concat([nonce, Buffer.of(number, 0, 0, 0)]));
      return Buffer.concat([cipher.setAAD(associated).update(text), cipher.final(), cipher.getAuthTag()]);
    };
    const associated = Buffer.concat([Buffer.of(LAST), fragment(0, "", Buffer.alloc(0))]);
    return Buffer.concat([salt, Buffer.of(PBKDF2_AES_GCM), nonce, fragment(1, JSON.stringify(value), associated)]);
  }
}
