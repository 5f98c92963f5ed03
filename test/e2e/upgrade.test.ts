import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startWorld } from "../support/direct";
import { savedResources } from "../support/engine";
import { createProject, type Project, root } from "../support/project";
import type { RawSless } from "../support/raw-sless";
import { column, openReleased, RELEASES } from "../support/released";
import { until } from "../support/until";

const fixtures = join(root, "test/fixtures");
const token = `e30.${Buffer.from('{"sub":"fixture"}').toString("base64url")}.unsigned`;
// The states were saved with these. Nothing listens there, so a request would fail the preview.
const env = { SLESS_ENDPOINT: "http://127.0.0.1:1", NUBES_ENDPOINT: "http://127.0.0.1:1", NUBES_TOKEN: token };

/** The steps of a preview that would replace or delete something. */
async function losses(project: Project) {
  const { stdout, exitCode } = await project.spawn(["preview", "--json"]);
  expect(exitCode, stdout).toBe(0);
  const { steps } = JSON.parse(stdout);
  return steps
    .filter(({ op }) => !["same", "update", "create", "read"].includes(op))
    .map(({ op, urn }) => `${op} ${urn}`);
}

/** A replacement under the same name keeps its id, but not the time at which it was made. */
const identities = (project: Project) =>
  savedResources(project).map(({ type, id, created }) => ({ type, id, created }));

/** Pods may still be starting. */
const replyOf = async (url: string, init?: RequestInit) =>
  (
    await until(
      () => fetch(url, init),
      ({ ok }) => ok,
    )
  ).json();

test.for(readdirSync(fixtures).filter((name) => name.startsWith("format-")))(
  "today's code previews a stack saved in %s with no replacement and no deletion",
  async (name) => {
    const project = await createProject({
      dir: join(fixtures, name),
      env: { ...env, NUBES_REALM: "k8s-3-sandbox-nubes-ru" },
    });
    onTestFinished(project.remove);
    await project.run("stack", "import", "--file", "state.json");
    expect(await losses(project)).toEqual([]);
  },
);

test.for(RELEASES)(
  "a live stack of %s is upgraded whole, takes new code and a migration, and is destroyed",
  async (release) => {
    const { project, released, sless, cloud } = await openReleased(release);
    const { urls, databases, token } = released;
    const expectWorking = async (notes: string[], word = "") => {
      expect(await replyOf(urls.api)).toEqual({ notes });
      expect(await replyOf(urls.admin)).toEqual({ from: `${word}admin`, key: "made-up" });
      expect(await replyOf(urls.python)).toEqual({ from: `${word}python` });
      expect(await replyOf(urls.site)).toEqual({ from: `${word}site` });
      if (release === "0.1.0") return;
      expect(await replyOf(urls.caller)).toEqual({ from: `${word}private` });
      const headers = { authorization: `Bearer ${token}` };
      expect(await replyOf(urls.private, { headers })).toEqual({ from: `${word}private` });
      expect((await fetch(urls.private)).status).toBe(401);
      expect(await column(databases.reader, "SELECT text FROM notes ORDER BY id")).toEqual(notes);
      await expect(column(databases.reader, "DELETE FROM notes")).rejects.toThrow(/permission denied|read-only/);
      expect(await column(databases.writer, "UPDATE notes SET text = text RETURNING id")).toHaveLength(notes.length);
    };
    // A second run of the user's job would add a second "welcome".
    const notes = ["first", "welcome", "mine"];
    await expectWorking(notes);

    const before = identities(project);
    await project.up();
    expect(identities(project)).toEqual(expect.arrayContaining(before));
    expect(await project.outputs()).toEqual(released);
    await expectWorking(notes);
    if (release === "0.2.0") {
      // The file that was applied in part has carried on from its second statement.
      expect(await column(databases.reports, "SELECT page FROM visits ORDER BY 1")).toEqual([
        "about",
        "contact",
        "home",
      ]);
    }
    await project.up("--refresh", "--expect-no-changes");

    project.write({
      "migrations/003_more.sql": "INSERT INTO notes (text) VALUES ('migrated');",
      "admin/main.js": "exports.run = () => ({ from: `new ${process.env.WORD}`, key: process.env.KEY });",
      "python/handler.py": 'def handle(event):\n    return {"from": "new python"}\n',
      "site/handler.js": 'exports.handle = () => ({ from: "new site" });',
      "private/handler.js": 'exports.handle = () => ({ from: "new private" });',
    });
    await project.up();
    expect(identities(project)).toEqual(expect.arrayContaining(before));
    await expectWorking([...notes, "migrated"], "new ");

    await project.destroy();
    await expectNothingAnswers(urls, sless);
    const { uid, status, params } = cloud.control.nubes.held().find(({ serviceId }) => serviceId === 90)!;
    const storage = cloud.control.nubes.held().find(({ name }) => name === "pulumi-sless-backups")!;
    expect([status, params.backupConfiguration]).toMatchObject(["running", { s3Uid: storage.uid }]);
    const admin = cloud.control.nubes.adminUrl(uid, new URL(databases.owner).pathname.slice(1));
    expect(await column(admin, "SELECT text FROM notes ORDER BY id")).toEqual([...notes, "migrated"]);
  },
);

test.for(RELEASES)("a live stack of %s is destroyed with no `up` before it", async (release) => {
  const { project, released, sless, cloud } = await openReleased(release);
  await project.destroy();
  expect(cloud.control.nubes.held().map(({ status }) => status)).toEqual(["running"]);
  await expectNothingAnswers(released.urls, sless);
});

async function expectNothingAnswers(urls: Record<string, string>, sless: RawSless) {
  for (const url of Object.values(urls)) expect((await fetch(url)).status, url).toBe(404);
  for (const kinds of ["functions", "services", "triggers", "jobs"]) expect(await sless.list(kinds)).toEqual([]);
}

test("today's code refreshes and reads again the look-ups that a release saved", async () => {
  await using world = await startWorld();
  await world.cloud.control.nubes.seed({ name: "tf_main" });
  const project = await createProject({ dir: join(fixtures, "lookups-1"), env: world.cloud.env });
  onTestFinished(project.remove);
  await project.run("stack", "import", "--file", "state.json");
  await project.refresh();
  expect(await losses(project)).toEqual([]);
  await project.up();
  expect(await project.outputs()).toEqual({ name: "tf_main", status: "running" });
});

test("of two backends that share an app of 0.2.0, the second can neither update nor destroy it", async () => {
  const { project, released, cloud } = await openReleased("0.2.0");
  const shared = JSON.stringify(await project.state());
  await project.up();
  const requests = cloud.requests.length;

  // The other backend still has the state from before.
  project.write({ "shared.json": shared });
  await project.run("stack", "import", "--file", "shared.json");
  expect(await project.fails("up", "--yes", "--skip-preview")).toContain("another stack called");
  expect(cloud.requests.slice(requests).filter(({ method }) => method !== "GET")).toEqual([]);
  const printed = await project.fails("destroy", "--yes", "--skip-preview", "--continue-on-error");
  expect(printed).toContain("which now belongs to another stack");
  expect(printed).toContain("was not dropped, since another stack of this name may be using it");
  expect(await replyOf(released.urls.python)).toEqual({ from: "python" });
  expect(await replyOf(released.urls.site)).toEqual({ from: "site" });
  expect(await column(released.databases.reader, "SELECT 1")).toEqual([1]);
});

test("a destroy after an upgrade that failed half-way leaves nothing", async () => {
  const { project, released, sless, cloud } = await openReleased("0.2.0");
  // With the migrations' build, so that the logins are still as the release saved them, and their runners are not.
  const when = (facts) => !JSON.stringify(facts).includes("-sql-");
  const outcome = [
    { api: "sless", operation: "build", when, verdict: "failed", effect: false, times: Infinity },
  ] as const;
  cloud.control.inject({ id: "builds-fail", outcome: [...outcome] });
  await project.fails("up", "--yes", "--skip-preview", "--continue-on-error");
  cloud.control.clearFaults();
  await project.destroy("--refresh");
  await expectNothingAnswers(released.urls, sless);
  await expect(column(released.databases.reader, "SELECT 1")).rejects.toThrow("authentication failed");
});
