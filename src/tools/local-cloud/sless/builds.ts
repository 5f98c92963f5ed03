import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { CloudContext } from "../core/context";
import { unpack } from "../runtimes/archive";
import type { Children } from "../runtimes/children";
import { type Image, Images } from "../runtimes/images";
import { refuse } from "./errors";
import { subjectOf, type Upload, type Workload } from "./objects";
import type { Store } from "./store";

/** How long the operator leaves a build as failed, where a fault has it try again by itself. */
const REBUILD_AFTER_MS = 1500;
const MAX_MESSAGE = 4000;
const MANIFESTS = ["package.json", "requirements.txt"];

/** Takes uploads and turns them into images. */
export class Builds {
  private readonly root: string;
  private readonly images: Images;
  private readonly newest = new WeakMap<Workload, number>();
  private uploads = 0;
  private builds = 0;

  constructor(
    private readonly ctx: CloudContext,
    private readonly store: Store,
    children: Children,
    private readonly onBuilt: (workload: Workload, first: boolean) => void,
  ) {
    this.root = join(ctx.dir, "sless");
    this.images = new Images(this.root, children);
  }

  /** Stores the code and leaves the phase alone: the build starts when the controller notices the new key. */
  async accept(workload: Workload, zip: Buffer): Promise<void> {
    const serial = String(++this.uploads);
    const dir = join(this.root, serial, "function");
    const files = await unpack(zip, dir, this.ctx.signal).catch(async (error: Error) => {
      await rm(dir, { recursive: true, force: true });
      throw refuse(400, `invalid zip: ${error.message}`);
    });

    const unique = this.ctx.dialect("sless", "s3Keys") === "unique";
    const version = unique ? `${Date.now()}-${serial}` : createHash("sha256").update(zip).digest("hex");
    const s3Key = `contexts/${subjectOf(workload)}/${version}.tar.gz`;
    if (!this.store.isLive(workload) || s3Key === workload.upload?.s3Key) return;
    this.store.save(workload, { upload: { s3Key, dir, files } });
    this.start(workload);
  }

  start(workload: Workload): void {
    if (workload.upload) void this.run(workload, workload.upload);
  }

  private async run(workload: Workload, upload: Upload): Promise<void> {
    const { ctx, store } = this;
    const { kind, name } = workload;
    const subject = subjectOf(workload);
    const number = ++this.builds;
    this.newest.set(workload, number);
    const wanted = (): boolean => store.isLive(workload) && this.newest.get(workload) === number;

    const start = Date.now();
    await ctx.sleep(ctx.duration("reconcileMs", subject));
    if (!wanted()) return;
    store.save(workload, { phase: "Building", message: undefined });

    const outcome = ctx.faults.outcome("sless", "build", { kind, name, rebuild: !!workload.image });
    const hasManifest = upload.files.some((file) => MANIFESTS.includes(file));
    const installs = !hasManifest || ctx.dialect("sless", "installsDependencies");
    const [built] = await Promise.all([
      this.images.build(upload.dir, workload.spec.runtime, installs).catch((error: Error) => error.message),
      ctx.sleep(ctx.duration("buildMs", subject) + (outcome?.delayMs ?? 0)),
    ]);
    ctx.timeline.push({ kind: "build", subject, name: kind, start, end: Date.now() });
    if (!wanted() || outcome?.verdict === "stuck") return;

    if (typeof built === "string") return this.fail(workload, built);
    if (outcome?.verdict === "failed") {
      this.fail(workload, outcome.message ?? "the build job failed");
      if (outcome.effect) ctx.after(REBUILD_AFTER_MS, () => wanted() && this.start(workload));
      return;
    }
    this.succeed(workload, built, number);
  }

  // A failure is stamped too: a local build is so short that a client can miss its Building phase.
  private fail(workload: Workload, reason: string): void {
    const message = `build failed: ${reason.slice(0, MAX_MESSAGE)}`;
    this.store.save(workload, { phase: "Failed", message, lastBuiltAt: new Date().toISOString() });
  }

  private succeed(workload: Workload, image: Image, number: number): void {
    const first = !workload.image;
    const registry = this.ctx.dialect("sless", "imageRefs") === "stable" ? "registry" : `registry-${number}`;
    const imageRef = `${registry}.invalid/sless-default-${workload.namespace}-${workload.name}:latest`;
    this.store.save(workload, { phase: "Ready", image, imageRef, lastBuiltAt: new Date().toISOString() });
    this.onBuilt(workload, first);
  }
}
