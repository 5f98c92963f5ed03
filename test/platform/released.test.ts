// The stack that 0.1.0 saved: test/fixtures/platform-1/README.md says how it was made.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { pathOf } from "../../src/kubernetes/cluster";
import { startCluster, type Cluster } from "../support/kubernetes";
import { createProject, root, type Project } from "../support/project";

let cluster: Cluster;
let project: Project;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installGatewayApi("1.5.1", "httproutes");
  const dir = join(root, "test/fixtures/platform-1");
  project = await createProject({ dir, env: { KUBECONFIG: cluster.kubeconfig } });
  await project.run("stack", "import", "--file", "state.json");

  // The cluster as that release left it: each object applied again, under the field manager that the state names.
  for (const { custom, inputs, outputs } of (await project.state("--show-secrets")).deployment.resources) {
    if (!custom || !inputs.kind) continue;
    const object = JSON.stringify(inputs, (_, value) => (value?.plaintext ? JSON.parse(value.plaintext) : value));
    const path = `${pathOf({ ...inputs, ...inputs.metadata })}?fieldManager=${outputs.__fieldManager}`;
    const body = object.replaceAll("x_kubernetes_preserve_unknown_fields", "x-kubernetes-preserve-unknown-fields");
    const { status } = await cluster.request("PATCH", path, body, { "Content-Type": "application/apply-patch+yaml" });
    expect(status).toBe(201);
  }
});
afterAll(async () => {
  project?.remove();
  await cluster?.stop();
});

test("previews with nothing but the changes that docs/upgrading.md lists", async () => {
  const { steps, diagnostics = [] } = JSON.parse((await project.spawn(["preview", "--json"])).stdout);

  const changes = steps.filter(({ op }) => op !== "same");
  expect(changes.map(({ op, urn }) => `${op} ${urn.replace(/.*:(\w+)::/, "$1 ")}`).sort()).toEqual([
    "create DeleteGuard sless",
    "create DeleteGuard sless-blog",
    "update HTTPRoute gateway",
    "update HTTPRoute gateway-console",
    "update Namespace sless",
    "update Namespace sless-blog",
  ]);
  const fields = changes.flatMap(({ detailedDiff }) => Object.keys(detailedDiff ?? {}));
  expect(fields.filter((field) => !field.startsWith("metadata.annotations"))).toEqual([]);
  expect(JSON.stringify(diagnostics)).not.toMatch(/unverified|destroy keeps/);
});
