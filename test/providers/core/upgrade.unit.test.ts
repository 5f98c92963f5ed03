import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { STATE_FORMAT, upgrade } from "../../../src/base/upgrade";
import { outputsOf, type SavedResource } from "../../../src/tools/stack/saved";

const states = readdirSync("test/fixtures", { recursive: true, encoding: "utf8" })
  .filter((path) => /(^[^/]+\/state|\/stacks\/.*)\.json$/.test(path))
  .map((path) => `test/fixtures/${path}`);

function resourcesIn(path: string): SavedResource[] {
  const { deployment, checkpoint } = JSON.parse(readFileSync(path, "utf8"));
  return (deployment ?? checkpoint.latest).resources;
}

const hasLifecycle = ({ type }: SavedResource) => /^pulumi-nodejs:dynamic\/.*(?<!Lookup|DeleteGuard)$/.test(type);
const valuesOf = (resources: SavedResource[]): any[] =>
  resources.flatMap(({ inputs = {}, outputs = {} }) => [inputs, outputs]);

/** What says which object it is and whose, what a job has run with, and each secret. */
function identityOf({ __sless, ...props }: any) {
  const meta = { ...__sless, format: undefined, hasUnlistedDrift: undefined };
  const names = ["name", "site", "instanceId", "function", "generation", "markers", "runId", "rerunOn", "codeHash"];
  const isSecret = (value: unknown) => JSON.stringify(value).includes("4dabf18193072939515e22adb298388d");
  return [meta, Object.entries(props).filter(([name, value]) => names.includes(name) || isSecret(value))];
}

test("every fixture with a state is found", () => expect(states.length).toBeGreaterThanOrEqual(8));

describe.for(states)("%s", (path) => {
  test("each resource reaches the current format in one step, and stays the same object", () => {
    const resources = resourcesIn(path);
    const untouched = structuredClone(resources);
    for (const props of valuesOf(resources.filter(hasLifecycle))) {
      const upgraded = upgrade(props);
      expect(upgraded.__sless.format).toBe(STATE_FORMAT);
      expect(identityOf(upgraded)).toEqual(identityOf(props));
      expect(upgrade(upgraded)).toStrictEqual(upgraded);
    }
    for (const props of valuesOf(resources.filter((one) => !hasLifecycle(one)))) expect(upgrade(props)).toBe(props);
    expect(resources).toEqual(untouched);
  });
});

describe("what a release's state does not tell becomes a fact", () => {
  const read = (release: string, type: string): any =>
    outputsOf(resourcesIn(`test/fixtures/release-${release}/state.json`).find((one) => one.type.endsWith(type))!);

  test("a saved suspend may be the default", () => {
    expect(read("0.2.0", "nubes:Postgres")).toMatchObject({ onDelete: "suspend", suspendMayBeDefault: true });
  });

  test("a login's user is its own role", () => {
    const login = read("0.2.0", "sless:Login");
    expect(login).toMatchObject({ role: login.name, hasOwnRights: true });
  });

  test("a runner has one description of its code, and every function is built again", () => {
    const functions = resourcesIn("test/fixtures/release-0.2.0/state.json")
      .filter(({ type }) => /sless:(Function|Service)$/.test(type))
      .map((one) => outputsOf<any>(one));
    const runners = functions.filter(({ code }) => code).map(({ code, artifact }) => [code, artifact.getsDatabase]);
    expect(runners).toContainEqual([{ kind: "migrations", dir: "migrations" }, true]);
    expect(runners).toContainEqual([{ kind: "sql" }, undefined]);
    for (const { code, sourceDir, artifact } of functions) {
      expect([code, sourceDir].filter(Boolean)).toHaveLength(1);
      expect(artifact).toMatchObject({ hash: "", mayHaveIgnoredFiles: true });
    }
  });

  test("only 0.1.0 has no list of what refreshes read", () => {
    const hasUnlistedDrift = (release: string) => read(release, "sless:Function").__sless.hasUnlistedDrift;
    expect(["0.1.0", "0.2.0"].map(hasUnlistedDrift)).toEqual([true, undefined]);
  });
});
