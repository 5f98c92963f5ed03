// Brings back what a release deployed. test/fixtures/README.md says what each file of a fixture holds.
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { Client } from "pg";
import { onTestFinished } from "vitest";
import { type LocalCloud, startLocalCloud } from "../../src/tools/local-cloud";
import { Home } from "../../src/tools/local-cloud/base/home";
import { quietPort } from "../../src/tools/local-cloud/base/listen";
import { World } from "./direct";
import { isBackground } from "./fault-harness";
import { createProject, root, writeFiles } from "./project";

export const RELEASES = ["0.1.0", "0.2.0"] as const;
export type Release = (typeof RELEASES)[number];

type Read = (file: string) => string;

/**
 * A copy of that release's project with its state, and a local cloud that holds what it deployed: the functions with the
 * release's own zips, the finished jobs, and PostgreSQL with its roles and rows. Both are removed when the test ends.
 */
export async function openReleased(release: Release) {
  const fixture = join(root, `test/fixtures/release-${release}`);
  const read = await withFreePorts(fixture);
  const objects = JSON.parse(read("sless.json"));

  const home = mkdtempSync(join(tmpdir(), "sless-test-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const world = new World(await restoreNubes(home, read));
  onTestFinished(() => world[Symbol.asyncDispose]());

  const [project, uploadKeys] = await Promise.all([
    createProject({ env: world.cloud.env }),
    restoreSless(world, objects, fixture),
  ]);
  onTestFinished(project.remove);
  cpSync(join(fixture, "project"), project.dir, { recursive: true });

  // The platform names each upload anew, and the state remembers that name.
  const state = read("state.json").replace(/contexts\/[^"]+/g, (key) => uploadKeys.get(key)!);
  writeFiles(project.scratch, { "released.json": state });
  await project.run("stack", "import", "--file", join(project.scratch, "released.json"));

  return {
    ...world,
    project,
    /** The program's text, for `project.write({ "index.js": program.replace(…) })`. */
    program: read("project/index.js"),
    /** The stack's outputs as the release left them. */
    released: await project.outputs(),
  };
}

/** Reads a fixture's files with a free port in place of each of 10001 to 10004, which stand for the cloud's. */
export async function withFreePorts(fixture: string): Promise<Read> {
  const ports = [await quietPort(), await quietPort(), await quietPort(), await quietPort()];
  return (file) =>
    readFileSync(join(fixture, file), "utf8").replace(/\b1000([1-4])\b/g, (_, place) => String(ports[place - 1]));
}

/** Starts a cloud in `home` with the fixture's PostgreSQL instance. */
export async function restoreNubes(home: string, read: Read): Promise<LocalCloud> {
  writeFiles(home, { "identity.json": read("identity.json"), "nubes.json": read("nubes.json") });
  const cloud = await startLocalCloud({ dev: { home: await Home.open(home) } });
  try {
    const { nubes } = cloud.control;
    const [{ uid, databases }] = JSON.parse(read("nubes.json"));
    await execa("psql", ["-X", "-v", "ON_ERROR_STOP=1", nubes.adminUrl(uid)], { input: read("postgres.sql") });
    // The cloud started on an empty server, and so forgot the databases. In a home, this finds them and makes none.
    for (const [name, { owner }] of databases) await nubes.seedDatabase(uid, name, owner);
    return cloud;
  } catch (error) {
    await cloud.stop();
    throw error;
  }
}

/** Returns the new key of each upload, by its old one. */
async function restoreSless({ cloud, sless }: World, objects: Record<string, any[]>, fixture: string) {
  const create = async (kinds: string, object: object) => {
    const { status, text } = await sless.post(kinds, object);
    if (status >= 300) throw new Error(`Restoring one of the ${kinds} gave ${status}: ${text}`);
  };
  const keys = new Map<string, string>();
  const builds = ["functions", "services"].flatMap((kinds) =>
    objects[kinds].map(async (object) => {
      await create(kinds, object);
      const built = await sless.build(`${kinds}/${object.name}`, readFileSync(join(fixture, "uploads", object.zip)));
      if (built.phase !== "Ready") throw new Error(`${object.name} did not build: ${built.message}`);
      keys.set(object.s3_key, built.s3_key);
    }),
  );
  await Promise.all(builds);
  for (const trigger of objects.triggers) await create("triggers", trigger);

  // Each job ends as it did then, and does none of its work again: the dump has that.
  for (const { name, phase, message } of objects.jobs) {
    const verdict = phase === "Failed" ? "failed" : "succeeded";
    const when = (job: Record<string, unknown>) => job.name === name;
    cloud.control.inject({
      id: `the released run of ${name}`,
      outcome: [{ api: "sless", operation: "job", when, verdict, effect: false, message }],
    });
  }
  for (const job of objects.jobs) await create("jobs", job);
  for (const { name, phase } of objects.jobs) await sless.reaches(`jobs/${name}`, phase);
  cloud.control.clearFaults();
  // The releases' wrappers work only on a runtime with this event.
  isBackground("aws-event");
  cloud.control.inject("aws-event");
  return keys;
}

/** The values of a query's rows, as the user of this URL sees them. */
export async function column(url: string, text: string) {
  const client = new Client(url);
  await client.connect();
  return (await client.query({ text, rowMode: "array" }).finally(() => client.end())).rows.flat();
}
