// What tenants may have, and what a destroy does about it. One API server and one story.
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode } from "../support/kubernetes-node";
import { createProject, type Project } from "../support/project";
import { asOneStory } from "../support/story";
import { until } from "../support/until";
import { ALWAYS, CALLERS, whoReaches } from "./reach";
import { anyFieldsCrd, platformProgram } from "./support";

const CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/functions.sless.kube5s.ru";
const functionsOf = (namespace: string) => `/apis/sless.kube5s.ru/v1alpha1/namespaces/${namespace}/functions`;

let cluster: Cluster;
let node: ReturnType<typeof playNode>;
let project: Project;

const addFunction = (namespace: string, metadata: object, runtime = "nodejs20") =>
  cluster.request("POST", functionsOf(namespace), {
    apiVersion: "sless.kube5s.ru/v1alpha1",
    kind: "Function",
    metadata,
    spec: { runtime, novel: true },
  });

const addPod = (name: string, resources?: object, namespace = "sless-fn-shop", more = {}) =>
  cluster.request("POST", `/api/v1/namespaces/${namespace}/pods`, {
    metadata: { name },
    spec: { ...more, containers: [{ name, image: "function", resources }] },
  });

const operator = {
  nodeSelector: { pool: "system" },
  tolerations: [{ key: "pool", value: "system", effect: "NoSchedule" }],
  priorityClassName: "system-cluster-critical",
  podAnnotations: { "prometheus.io/scrape": "true" },
};

const SHOP = { name: "shop", quota: { functions: 1, pods: 2, memoryMb: 1024 } };
const BLOG = { name: "blog", quota: { functions: 0, cpu: 1.5 }, onDelete: "retain" };

function program(tenants: object[]) {
  const metrics = { serviceMonitor: true, labels: { release: "prometheus" } };
  const args = {
    tenants,
    operator: { ...operator, metrics },
    runtimes: ["NodeJS20", "python3.11"],
    onDelete: "delete",
  };
  const impatient = `({ type, props, opts }) =>
    type.endsWith(":DeleteGuard") && props.name === "shop" ? { props: { ...props, timeoutSec: 10 }, opts } : undefined`;
  return platformProgram({ ...args, destroyWithFunctions: true }, `{ transformations: [${impatient}] }`);
}

asOneStory();
beforeAll(async () => {
  cluster = await startCluster();
  node = playNode(cluster);
  await cluster.apply(
    // The operator has made this one already.
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "sless-fn-blog" } },
    anyFieldsCrd("monitoring.coreos.com", "ServiceMonitor", "Namespaced"),
  );
  project = await createProject({ program: program([SHOP, BLOG]), env: { KUBECONFIG: cluster.kubeconfig } });
  await project.up();
});
afterAll(async () => {
  project?.remove();
  await node?.stop();
  await cluster?.stop();
});

test("the operator's pod is placed as the program says", async () => {
  const [{ metadata, spec }] = await cluster.list("/api/v1/namespaces/sless/pods");

  expect(metadata.annotations).toMatchObject(operator.podAnnotations);
  expect(spec).toMatchObject({ nodeSelector: operator.nodeSelector, priority: 2_000_000_000 });
  expect(spec.tolerations).toContainEqual(operator.tolerations[0]);
});

test("a runtime that is not listed is refused, and a field that we do not know is still kept", async () => {
  const refused = await addFunction("default", { name: "old" }, "go1.21");
  const accepted = await addFunction("default", { name: "stray" });

  expect(refused.data.message).toContain('supported values: "nodejs20", "python3.11"');
  expect(accepted.data.spec).toEqual({ runtime: "nodejs20", novel: true });
});

test("a quota holds a tenant to its functions, pods and memory", async () => {
  const finalizers = ["sless.kube5s.ru/cleanup"];

  expect((await addFunction("shop", { name: "api", finalizers })).status).toBe(201);
  expect((await addFunction("shop", { name: "second" })).data.message).toContain("exceeded quota");
  expect((await addPod("large", { limits: { memory: "2Gi" } })).data.message).toContain("limited: limits.memory=1Gi");
  expect((await addPod("one")).data.spec.containers[0].resources.limits).toEqual({ memory: "128Mi" });
  expect((await addPod("two")).status).toBe(201);
  expect((await addPod("three")).data.message).toContain("limited: pods=2");
  await project.run("preview", "--expect-no-changes");
});

test("the metrics have a Service that leads to the operator's port, and a ServiceMonitor that selects that alone", async () => {
  const { metadata, spec } = await cluster.get(
    "/apis/monitoring.coreos.com/v1/namespaces/sless/servicemonitors/sless-operator",
  );
  const selector = Object.entries(spec.selector.matchLabels).map((pair) => pair.join("="));
  const found = await cluster.list(`/api/v1/namespaces/sless/endpoints?labelSelector=${selector.join()}`);

  expect(metadata.labels.release).toBe("prometheus");
  expect(found.map(({ subsets }) => subsets[0].ports)).toMatchObject([[{ name: spec.endpoints[0].port, port: 8080 }]]);
});

const onTheNode = (namespace: string) => addPod("host", undefined, namespace, { hostNetwork: true, hostPID: true });

test.for(["shop", "sless-fn-shop", "sless-fn-blog"])(
  "a pod that shares its node's network is refused in %s",
  async (namespace) => {
    expect((await onTheNode(namespace)).data.message).toContain('violates PodSecurity "baseline:latest"');
  },
);

test("a function is reached by its own tenant and the operator; a removed tenant keeps its limits, and one that stays may lose them", async () => {
  const callersOf = (tenant: string) => whoReaches(cluster, { namespace: `sless-fn-${tenant}` }, CALLERS);
  const addToBlog = (name: string, limits?: object) => addPod(name, { limits }, "sless-fn-blog");
  expect(await callersOf("shop")).toEqual(ALWAYS);
  expect((await addToBlog("small")).data.spec.containers[0].resources).toEqual({
    limits: { cpu: "500m" },
    requests: { cpu: "50m" },
  });

  project.setProgram(program([{ name: "shop", isolation: { admit: ["monitoring", "10.0.0.0/8"] } }]));
  await project.up();
  expect(await callersOf("shop")).toEqual([...ALWAYS, "monitoring", "the office"]);
  await until(async () => (await addPod("three")).status === 201);
  expect((await addPod("four")).data.spec.containers[0].resources).toEqual({});
  expect((await addToBlog("large", { cpu: "2" })).data.message).toContain("limited: limits.cpu=1500m");
  expect((await addFunction("blog", { name: "api" })).data.message).toContain("exceeded quota");
  expect((await onTheNode("sless-fn-blog")).status).toBe(403);
  expect(await callersOf("blog")).not.toContain("its own function");

  project.setProgram(
    program([
      { name: "shop", isolation: false },
      { ...BLOG, quota: {}, isolation: false },
    ]),
  );
  await project.up();
  for (const tenant of ["shop", "blog"]) {
    expect(await callersOf(tenant)).toEqual(Object.keys(CALLERS));
    expect((await onTheNode(`sless-fn-${tenant}`)).status).toBe(201);
  }
  await project.run("preview", "--expect-no-changes");
});

test("a destroy that waits on a finalizer ends, names the object, and leaves the operator to clear it", async () => {
  const printed = await project.fails("destroy", "--yes", "--skip-preview");

  expect(printed).toMatch(/Namespace shop on \S+ it is still there 10s after its deletion began/);
  expect(printed).toContain("- Function shop/api (finalizers: sless.kube5s.ru/cleanup)");
  expect(await cluster.exists("/apis/apps/v1/namespaces/sless/deployments/sless-operator")).toBe(true);
  await cluster.request("PATCH", `${functionsOf("shop")}/api`, { metadata: { finalizers: null } });
  await until(async () => !(await cluster.exists("/api/v1/namespaces/shop")));
});

test("a destroy does not delete a CRD that still has an object, and names it", async () => {
  const printed = await project.fails("destroy", "--yes", "--skip-preview");

  expect(printed).toMatch(/would delete its objects:\s+- Function default\/stray/);
  expect((await cluster.get(CRD)).metadata.deletionTimestamp).toBeUndefined();
  expect(await cluster.exists(`${functionsOf("default")}/stray`)).toBe(true);
});

test("once that is gone, the destroy finishes", async () => {
  await cluster.request("DELETE", `${functionsOf("default")}/stray`);
  await project.destroy();

  expect(await cluster.exists(CRD)).toBe(false);
  expect(await cluster.exists("/api/v1/namespaces/sless")).toBe(false);
});
