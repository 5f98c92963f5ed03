// The stacks that the releases saved: the README of each fixture says how it was made.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pathOf } from "../../src/clients/kubernetes/cluster";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode } from "../support/kubernetes-node";
import { createProject, root, type Project } from "../support/project";
import { asOneStory } from "../support/story";

const TENANTS = ["alone", "sless-blog", "sless-shop", "sless-wiki"];
const SINCE_0_2 = [
  "create ClusterAction sless-copies",
  "create ClusterAction sless-functions",
  ...TENANTS.flatMap((name) => [
    `create Namespace ${name}-workloads`,
    `create NetworkPolicy ${name}-workloads`,
    `update Namespace ${name}`,
  ]),
];
const SINCE_0_1 = [
  "create DeleteGuard sless",
  "create DeleteGuard sless-blog",
  "update HTTPRoute gateway",
  "update HTTPRoute gateway-console",
  "update Namespace sless",
];

describe.each([
  { release: "0.1.0", fixture: "platform-1", expected: [...SINCE_0_1, ...SINCE_0_2].sort() },
  { release: "0.2.0", fixture: "platform-2", expected: SINCE_0_2.toSorted() },
])("a Platform of $release", ({ fixture, expected }) => {
  let cluster: Cluster;
  let node: ReturnType<typeof playNode>;
  let project: Project;
  const dir = join(root, "test/fixtures", fixture);
  const program = readFileSync(join(dir, "index.js"), "utf8");
  const paths: string[] = [];

  asOneStory();
  beforeAll(async () => {
    cluster = await startCluster();
    node = playNode(cluster);
    await cluster.installGatewayApi("1.5.1", "httproutes");
    project = await createProject({ name: "platform", env: { KUBECONFIG: cluster.kubeconfig } });
    // A guard remembers its cluster's address.
    const state = readFileSync(join(dir, "state.json"), "utf8").replace(/https:\/\/127\.0\.0\.1:\d+/g, cluster.server);
    project.write({ "index.js": program, "state.json": state });
    await project.run("stack", "import", "--file", "state.json");

    // The cluster as that release left it: each object applied again, under the field manager that the state names.
    for (const { custom, inputs, outputs } of (await project.state("--show-secrets")).deployment.resources) {
      if (!custom || !inputs?.kind) continue;
      const object = JSON.stringify(inputs, (_, value) => (value?.plaintext ? JSON.parse(value.plaintext) : value));
      paths.push(pathOf({ ...inputs, ...inputs.metadata }));
      const path = `${paths.at(-1)}?fieldManager=${outputs.__fieldManager}`;
      const body = object.replaceAll("x_kubernetes_preserve_unknown_fields", "x-kubernetes-preserve-unknown-fields");
      const { status } = await cluster.request("PATCH", path, body, { "Content-Type": "application/apply-patch+yaml" });
      expect(status).toBe(201);
    }
  });
  afterAll(async () => {
    project?.remove();
    await node?.stop();
    await cluster?.stop();
  });

  test("previews with nothing but the changes that CHANGELOG.md lists", async () => {
    const { steps, diagnostics = [] } = JSON.parse((await project.spawn(["preview", "--json"])).stdout);

    const changes = steps.filter(({ op }) => op !== "same");
    expect(changes.map(({ op, urn }) => `${op} ${urn.replace(/.*:(\w+)::/, "$1 ")}`).sort()).toEqual(expected);
    const fields = changes.flatMap(({ detailedDiff }) => Object.keys(detailedDiff ?? {}));
    expect(fields.filter((field) => !/^metadata\.(annotations|labels)/.test(field))).toEqual([]);
    expect(JSON.stringify(diagnostics)).not.toMatch(/unverified|destroy keeps/);
  });

  test("is updated, with every object kept, and takes a new image", async () => {
    const uids = () => Promise.all(paths.map(async (path) => (await cluster.get(path)).metadata.uid));
    const before = await uids();
    await project.up();

    project.write({ "index.js": program.replace("sless-operator:v0.1.52", "sless-operator:v0.1.53") });
    await project.up();
    const { spec } = await cluster.get("/apis/apps/v1/namespaces/sless/deployments/sless-operator");
    expect(spec.template.spec.containers[0].image).toContain("v0.1.53");
    expect(await uids()).toEqual(before);
  });

  test("is destroyed, but for the CRDs and the tenants that it keeps", async () => {
    await project.destroy();
    const exists = (names: string[]) => Promise.all(names.map((name) => cluster.exists(`/api/v1/namespaces/${name}`)));
    expect(await exists(["sless", "blog"])).toEqual([false, false]);
    expect(await exists(["shop", "wiki", "alone"])).toEqual([true, true, true]);
    expect(
      await cluster.exists("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/functions.sless.kube5s.ru"),
    ).toBe(true);
  });
});
