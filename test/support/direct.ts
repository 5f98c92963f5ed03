import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base } from "vitest";
import { types } from "../../providers/types";
import { type LocalCloud, startLocalCloud } from "../../src/tools/local-cloud";
import { DirectEngine } from "./direct-engine";
import { writeFiles } from "./project";
import { instancesOf, RawNubes } from "./raw-nubes";
import { rawSless } from "./raw-sless";

/** A stack of the package's own resources. */
export class DirectStack extends DirectEngine {
  constructor(env: Record<string, string>, name?: string) {
    super(types, env, name);
  }
}

/** A local cloud with a stack on it, plain clients to see what it holds, and folders of code. */
export class World {
  readonly stack: DirectStack;
  readonly nubes: RawNubes;
  readonly sless: ReturnType<typeof rawSless>;
  private readonly dir = mkdtempSync(join(tmpdir(), "sless-test-"));

  constructor(readonly cloud: LocalCloud) {
    this.stack = new DirectStack(cloud.env);
    this.nubes = new RawNubes(cloud.env);
    this.sless = rawSless(cloud);
  }

  otherStack = (name = "other") => new DirectStack(this.cloud.env, `org/app/${name}`);

  /** A new folder with these files, or with a handler that returns this expression. */
  code = (files: string | Record<string, string> = '"v1"') => {
    const dir = mkdtempSync(join(this.dir, "code-"));
    writeFiles(
      dir,
      typeof files === "string" ? { "handler.js": `exports.handle = async (event) => (${files});` } : files,
    );
    return dir;
  };

  /** An instance as it really is. */
  held = (uid: string) => this.cloud.control.nubes.held().find((instance) => instance.uid === uid)!;

  /** Every instance but the account's storage for backups. */
  instances = () => instancesOf(this.cloud);

  /** The names of the operations that an instance has been given to run. */
  operations = (uid: string) => this.held(uid).operations.flatMap(({ name, submitted }) => (submitted ? [name] : []));

  count = (kind: string) => this.cloud.control.timeline.filter((activity) => activity.kind === kind).length;

  /** The requests that `work` makes, as "METHOD path". */
  requestsOf = async (work: () => Promise<unknown>) => {
    const from = this.cloud.requests.length;
    await work();
    return this.cloud.requests.slice(from).map(({ method, path }) => `${method} ${path}`);
  };

  async [Symbol.asyncDispose]() {
    await this.cloud.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }
}

export const startWorld = async (...faults: any[]) => new World(await startLocalCloud({ faults }));

/** A test with a world of its own. */
export const test = base.extend<{ world: World }>({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's dependencies from this pattern
  world: async ({}, use) => {
    await using world = await startWorld();
    await use(world);
  },
});
