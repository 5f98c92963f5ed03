import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { Mutex } from "async-mutex";
import type { Home } from "../base/home";
import { listenOnLoopback } from "../base/listen";
import { type Bucket, HOST, type Keys, Minio } from "./minio";

/** What the S3 server must hold just now. */
export interface Holdings {
  /** By the uid of each one's instance: a bucket that is made anew under an old name is empty. */
  buckets: Map<string, Bucket>;
  keys: Keys[];
}

/**
 * The URL of every storage. It passes requests on to MinIO as they are, so that their signatures hold. MinIO starts at
 * the first of them, and catches up with Nubes before each: a stack that uses no bucket does not need it.
 */
export class ObjectStore {
  private readonly server = createServer(
    { keepAliveTimeout: 0 },
    (incoming, outgoing) => void this.pass(incoming, outgoing),
  );
  private readonly turns = new Mutex();
  private readonly buckets: Map<string, Bucket>;
  private readonly secrets = new Map<string, string>();
  private minio?: Minio;

  constructor(
    private readonly home: Home | undefined,
    private readonly holdings: () => Holdings,
  ) {
    this.buckets = new Map(home?.read<[string, Bucket][]>("buckets"));
  }

  listen(port?: number): Promise<string> {
    return listenOnLoopback(this.server, port);
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    this.turns.cancel();
    await this.turns.runExclusive(() => this.minio?.stop());
  }

  private async pass(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    try {
      const { port } = await this.turns.runExclusive(() => this.catchUp());
      const { method, url: path, rawHeaders: headers } = incoming;
      const onward = request({ host: HOST, port, method, path, headers }, (reply) => {
        reply.on("error", () => outgoing.destroy()).pipe(outgoing.writeHead(reply.statusCode!, reply.rawHeaders));
      });
      incoming.pipe(onward.on("error", () => outgoing.destroy()));
      outgoing.on("close", () => outgoing.writableFinished || onward.destroy());
    } catch (error) {
      // In the form that S3 clients show, and with a status that they do not retry.
      const message = (error as Error).message.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
      outgoing.writeHead(400, { "content-type": "application/xml" });
      outgoing.end(`<Error><Code>LocalCloud</Code><Message>${message}</Message></Error>`);
    }
  }

  private async catchUp(): Promise<Minio> {
    const minio = (this.minio ??= await startMinio(this.home?.folder("s3")));
    const { buckets, keys } = this.holdings();
    for (const [uid, { name }] of this.buckets) {
      if (buckets.has(uid)) continue;
      await minio.removeBucket(name);
      this.buckets.delete(uid);
      this.home?.write("buckets", [...this.buckets]);
    }
    for (const [uid, bucket] of buckets) {
      if (this.buckets.has(uid)) continue;
      await minio.addBucket(bucket);
      this.buckets.set(uid, bucket);
      this.home?.write("buckets", [...this.buckets]);
    }
    for (const pair of keys) {
      if (this.secrets.get(pair.accessKeyId) === pair.secretAccessKey) continue;
      await minio.addUser(pair);
      this.secrets.set(pair.accessKeyId, pair.secretAccessKey);
    }
    return minio;
  }
}

async function startMinio(data?: string): Promise<Minio> {
  const minio = new Minio();
  await minio.start(data).catch(async (error: unknown) => {
    await minio.stop();
    throw error;
  });
  return minio;
}

/** A test cannot have the keys of a storage that it is about to make, so any that a link hands to a function are good. */
export function linkedKeys(env: Record<string, string>, url: string): Keys[] {
  return Object.keys(env).flatMap((name) => {
    const prefix = name.replace(/_ENDPOINT$/, "");
    const [accessKeyId, secretAccessKey] = [env[`${prefix}_ACCESS_KEY_ID`], env[`${prefix}_SECRET_ACCESS_KEY`]];
    return env[name] === url && accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : [];
  });
}
