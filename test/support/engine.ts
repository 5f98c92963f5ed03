import { expect, onTestFinished } from "vitest";
import { type LocalCloud, startLocalCloud, type Timing } from "../../src/tools/local-cloud";
import { World } from "./direct";
import { createProject, type Project } from "./project";

/** A local cloud and a real Pulumi project on it, both removed when the test ends. */
export async function startProject(
  options: Parameters<typeof createProject>[0] & { timing?: Timing },
  ...faults: any[]
) {
  const world = new World(await startLocalCloud({ faults, timing: options.timing }));
  onTestFinished(() => world[Symbol.asyncDispose]());
  const project = await createProject({ ...options, env: { ...world.cloud.env, ...options.env } });
  onTestFinished(project.remove);
  return { ...world, project };
}

export const savedResources = (project: Project) => project.checkpoint().resources ?? [];

export const saved = (project: Project, typeAndName: string) =>
  savedResources(project).find(({ urn }) => urn.endsWith(`:${typeAndName.replace(" ", "::")}`));

/** What a preview would do, as "update Postgres shop", with the engine's own steps and diagnostics. */
export async function previewOf(project: Project) {
  const { stdout, exitCode } = await project.spawn(["preview", "--json"]);
  const { steps, diagnostics = [] } = JSON.parse(stdout);
  expect(exitCode, diagnostics.map(({ message }) => message).join("")).toBe(0);
  const changes = steps
    .filter(({ op }) => op !== "same" && op !== "read")
    .map(({ op, urn }) => `${op} ${/(\w[\w-]*::[^:]+)$/.exec(urn)![1].replace("::", " ")}`)
    .sort();
  return { changes, steps, diagnostics };
}

function passwordsOn(cloud: LocalCloud) {
  return cloud.control.nubes.held().flatMap(({ users }) => Object.values(users).map(({ password }) => password!));
}

/** A second `up` changes nothing and sends no request, and the state holds no token, password or absolute path. */
export async function expectSettled(project: Project, cloud: LocalCloud) {
  const requests = cloud.requests.length;
  await project.up("--expect-no-changes");
  expect(cloud.requests.slice(requests)).toEqual([]);

  const state = JSON.stringify(await project.state());
  const secrets = [cloud.env.NUBES_TOKEN, ...passwordsOn(cloud).flatMap((text) => [text, encodeURIComponent(text)])];
  expect([...secrets, project.dir].filter((text) => state.includes(text))).toEqual([]);
}
