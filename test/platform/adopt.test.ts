// The takeover of an sless that was installed by hand. One API server and one story.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode } from "../support/kubernetes-node";
import { createProject, type Project } from "../support/project";
import { asOneStory } from "../support/story";
import { until } from "../support/until";
import { platformProgram } from "./support";
import { ALWAYS, CALLERS, whoReaches } from "./reach";

const MANIFEST = join(__dirname, "hand-kept.yaml");
const CORE = "/api/v1/namespaces/sless";
const OPERATOR = "/apis/apps/v1/namespaces/sless/deployments/sless-operator";
const INGRESS = "/apis/networking.k8s.io/v1/namespaces/sless/ingresses/sless-operator";
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const FUNCTION = "/apis/sless.kube5s.ru/v1beta1/namespaces/shop/functions/api";
const RBAC = "/apis/rbac.authorization.k8s.io/v1";

const variableNames = { database: "DATABASE_URL" };
const adopting = (more: object = {}, opts?: string) =>
  platformProgram(
    {
      adopt: true,
      onDelete: "delete",
      tenants: ["shop"],
      runtimes: ["python3.11"],
      routing: { tlsSecret: "by-hand" },
      operator: { variableNames },
      ...more,
    },
    opts,
  );

const [SHOP, POD_SECURITY] = ["/api/v1/namespaces/shop", "pod-security.kubernetes.io/enforce"];

let cluster: Cluster;
let node: ReturnType<typeof playNode>;
let project: Project;
let before: { versions: string; uids: string; crd: object; function: object };

const each = (field: string) => cluster.kubectl("get", "-f", MANIFEST, "-o", `jsonpath={.items[*].metadata.${field}}`);
const container = async () => (await cluster.get(OPERATOR)).spec.template.spec.containers[0];
const variable = async (name: string) => (await container()).env.find((entry) => entry.name === name);

asOneStory();
beforeAll(async () => {
  cluster = await startCluster();
  node = playNode(cluster);
  await cluster.kubectl("apply", "-f", MANIFEST);
  await until(async () => (await cluster.get(OPERATOR)).status.availableReplicas);
  await until(async () => (await cluster.get(INGRESS)).status.loadBalancer.ingress);
  const metadata = { name: "api", namespace: "shop" };
  await cluster.apply({
    apiVersion: "sless.kube5s.ru/v1beta1",
    kind: "Function",
    metadata,
    spec: { runtime: "nodejs20" },
  });
  before = {
    versions: await each("resourceVersion"),
    uids: await each("uid"),
    crd: await cluster.get(`${CRDS}/functions.sless.kube5s.ru`),
    function: await cluster.get(FUNCTION),
  };
  project = await createProject({ env: { KUBECONFIG: cluster.kubeconfig } });
});
afterAll(async () => {
  project?.remove();
  await node?.stop();
  await cluster?.stop();
});

const newerPlugin = `{ provider: new k8s.Provider("new", {}, { version: "4.29.0" }) }`;

test.each([
  ["a database under another variable", adopting({ operator: {} }), "has a connection string in DATABASE_URL"],
  [
    "another database",
    adopting({ database: "postgres://sless:db-hush@db.example.com/empty" }),
    "uses the database db.example.com:5432/sless, and the program names db.example.com:5432/empty",
  ],
  ["a plugin that would answer AlreadyExists", adopting({}, newerPlugin), "Set upsertExistingObjects to true"],
])("up refuses %s, and writes nothing", async (_, program, message) => {
  project.setProgram(program);

  const printed = await project.fails("up", "--yes", "--skip-preview");

  expect(printed).toContain(message);
  expect(printed).not.toMatch(/hush|^\s+at /m);
  expect(await each("resourceVersion")).toBe(before.versions);
});

test("the preview says what would change in each object, shows no secret, and writes nothing", async () => {
  project.setProgram(adopting());

  const printed = await project.run("preview", "--diff");

  for (const line of [
    "Takes over Namespace sless, which a destroy keeps. Besides our label and marks, nothing changes.",
    "~ variable REGISTRY_HOST: gets ANOTHER VALUE",
    "+ variable INGRESS_HOST: new, so the image may not read it",
    '~ metadata.annotations.nginx.ingress.kubernetes.io/proxy-read-timeout: "900" => "930"',
    "runtimes does not limit a Function",
  ])
    expect(printed).toContain(line);
  expect(printed).not.toMatch(/hush|variable (API_PORT|S3_BUCKET)/);
  expect(await each("resourceVersion")).toBe(before.versions);
});

test("up keeps every object, the function, the CRD, and what the program does not set", async () => {
  const printed = await project.up();

  expect(await each("uid")).toBe(before.uids);
  expect(await cluster.get(`${CRDS}/functions.sless.kube5s.ru`)).toEqual(before.crd);
  expect(await cluster.get(FUNCTION)).toEqual(before.function);
  for (const path of [CORE, SHOP]) expect((await cluster.get(path)).metadata.labels).not.toHaveProperty([POD_SECURITY]);
  expect(await cluster.list("/apis/networking.k8s.io/v1/networkpolicies")).toEqual([]);
  expect((await cluster.get(OPERATOR)).spec.selector).toEqual({ matchLabels: { "control-plane": "manager" } });
  expect(await container()).toMatchObject({
    name: "manager",
    image: "naeel/sless-operator:v0.1.60",
    args: ["--zap-devel"],
    ports: [{ name: "rest", containerPort: 7070 }],
    envFrom: [{ secretRef: { name: "operator-settings" } }],
  });
  expect([await variable("API_PORT"), await variable("SIGNING_KEY")]).toMatchObject([
    { value: "7070" },
    { value: "signing-hush" },
  ]);
  expect((await cluster.get(`${CORE}/endpoints/sless-operator`)).subsets[0].ports).toMatchObject([{ port: 7070 }]);

  const { metadata, spec } = await cluster.get(INGRESS);
  expect(metadata.annotations["nginx.ingress.kubernetes.io/whitelist-source-range"]).toBe("192.0.2.0/24");
  expect(spec.rules.map(({ host }) => host)).toEqual(["sless.example.com", "old.example.com"]);
  expect((await cluster.get(`${RBAC}/clusterroles/sless-operator`)).rules[0].resources).toEqual(["configmaps"]);
  expect((await cluster.get(`${RBAC}/clusterrolebindings/sless-operator`)).subjects).toHaveLength(2);
  expect(JSON.stringify([printed, await project.state()])).not.toMatch(/-hush/);
});

test("and has written what the program does set, and the CRDs that were missing", async () => {
  const { auths } = JSON.parse(
    atob((await cluster.get(`${CORE}/secrets/sless-registry-auth`)).data[".dockerconfigjson"]),
  );

  expect(Object.keys(auths)).toEqual(["mirror.example.com", "registry.example.com"]);
  expect(await variable("REGISTRY_HOST")).toMatchObject({ value: "registry.example.com/team" });
  expect(await variable("S3_SECRET_KEY")).toEqual({ name: "S3_SECRET_KEY", valueFrom: expect.anything() });
  expect(await cluster.list(CRDS)).toHaveLength(4);
});

test("the second preview is clean", async () => {
  expect(await project.run("preview", "--expect-no-changes")).not.toContain("Takes over");
});

test("what the program then sets is changed, even after kubectl set image, and is removed once it is not set", async () => {
  await cluster.kubectl("-n", "sless", "set", "image", "deployment/sless-operator", "manager=naeel/hotfix:v1");
  const operator = { variableNames, image: "naeel/sless-operator:v0.1.61" };
  const registry = { host: "registry.example.com/team", username: "robot", password: "rotated-hush" };
  project.setProgram(adopting({ registry, operator: { ...operator, env: { DEBUG: "1" } } }));
  await project.up();

  expect(await container()).toMatchObject({ image: operator.image, ports: [{ containerPort: 7070 }] });
  expect(await variable("DEBUG")).toBeDefined();
  expect(atob((await cluster.get(`${CORE}/secrets/sless-registry-auth`)).data[".dockerconfigjson"])).toMatch(
    /mirror-hush.*rotated-hush/,
  );

  project.setProgram(adopting({ registry, operator }));
  await project.up();
  expect(await variable("DEBUG")).toBeUndefined();
  await project.run("preview", "--expect-no-changes");
});

test("isolation that is asked for admits the operator by the labels that it really has", async () => {
  project.setProgram(adopting({ isolation: true }));
  await project.up();

  const callers = {
    ...CALLERS,
    "the adopted operator": { namespace: "sless", labels: { "control-plane": "manager" } },
  };
  expect(await whoReaches(cluster, { namespace: "sless-fn-shop" }, callers)).toEqual([
    ...ALWAYS.slice(0, 2),
    "the adopted operator",
  ]);
  expect((await cluster.get(SHOP)).metadata.labels[POD_SECURITY]).toBe("baseline");
});

test("dropping adopt is refused, since our guesses would replace what runs", async () => {
  project.setProgram(adopting({ adopt: false, installCrds: false, runtimes: undefined }));

  expect(await project.fails("preview")).toMatch(/taken over with it.*- Deployment sless\/sless-operator/s);
});

test('destroy, even with onDelete: "delete", leaves the installation running', async () => {
  await project.destroy();

  expect(await each("uid")).toBe(before.uids);
  expect(await cluster.get(FUNCTION)).toEqual(before.function);
  // Its pod can start again, which takes the Secret that the stack made.
  await cluster.kubectl("-n", "sless", "rollout", "restart", "deployment/sless-operator");
  await cluster.kubectl("-n", "sless", "rollout", "status", "deployment/sless-operator", "--timeout=2m");
  expect(await cluster.list(CRDS)).toHaveLength(4);
});
