// One API server and one story: each test starts from where the last one left the cluster.
import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startLocalCloud, type LocalCloud } from "../../src/tools/local-cloud";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode } from "../support/kubernetes-node";
import { cli } from "../tools/cli/support";
import { createProject, type Project } from "../support/project";
import { asOneStory } from "../support/story";
import { asOperator, makeOperatorCalls } from "./operator-calls";
import { configure, minimal, platformProgram, rootProject } from "./support";

const CORE = "/api/v1/namespaces/sless";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/sless/deployments";
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const FUNCTIONS = "/apis/sless.kube5s.ru/v1alpha1/namespaces/shop/functions";

let cluster: Cluster;
let node: ReturnType<typeof playNode>;
let project: Project;

asOneStory();
beforeAll(async () => {
  cluster = await startCluster();
  node = playNode(cluster);
});
afterAll(async () => {
  await node?.stop();
  await cluster?.stop();
});

async function readyPod(app: string) {
  const pods = await cluster.list(`${CORE}/pods?labelSelector=app.kubernetes.io/name=${app}`);
  return pods.find(({ metadata, status }) => !metadata.deletionTimestamp && status.containerStatuses?.[0].ready);
}

/** Matches the engine's log if `second` first appears after `first`. */
const inOrder = (first: string, second: string) => new RegExp(`^(?:(?!${second}).)*${first}.*${second}`, "s");

const copyIn = (namespace: string) => `/api/v1/namespaces/${namespace}/secrets/sless-registry-auth`;

const secretValue = async (name: string, key: string) => atob((await cluster.get(`${CORE}/secrets/${name}`)).data[key]);

/** The variables that a kubelet would give the pod. */
async function variablesOf(pod: any) {
  const entries = pod.spec.containers[0].env.map(async ({ name, value, valueFrom }) => [
    name,
    value ?? (await secretValue(valueFrom.secretKeyRef.name, valueFrom.secretKeyRef.key)),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

describe("pulumi up at the root", () => {
  beforeAll(async () => {
    project = await rootProject("test-cluster", { KUBECONFIG: cluster.kubeconfig });
    await configure(
      project,
      {
        host: minimal.host,
        registryHost: minimal.registry.host,
        registryUsername: minimal.registry.username,
        storageEndpoint: "https://s3.example.com/",
        storageBucket: "code",
        routingClusterIssuer: "letsencrypt",
        console: true,
        routingConsoleGuardedElsewhere: true,
        "tenants[0]": "shop",
        quotaPods: 10,
        quotaCpu: "2.5",
        "tenantQuotas[0]": "shop.pods=40",
      },
      {
        database: minimal.database,
        registryPassword: minimal.registry.password,
        storageAccessKey: minimal.storage.accessKey,
        storageSecretKey: minimal.storage.secretKey,
        consoleToken: "token-hush",
      },
    );
  });
  afterAll(() => project?.remove());

  test("previews on an empty cluster, installs, and returns with the operator and the console ready", async () => {
    const printed = await project.run("up", "--yes");

    expect(printed).toContain('endpoint: "https://sless.example.com"');
    expect(await readyPod("sless-funcs-service")).toBeDefined();
    expect(await variablesOf(await readyPod("sless-operator"))).toEqual({
      API_PORT: "9090",
      INGRESS_HOST: "sless.example.com",
      POSTGRES_DSN: minimal.database,
      REGISTRY_HOST: "registry.example.com/team",
      REGISTRY_SECRET: "sless-registry-auth",
      S3_ACCESS_KEY: "access-hush",
      S3_BUCKET: "code",
      S3_ENDPOINT: "s3.example.com",
      S3_SECRET_KEY: "secret-hush",
      S3_USE_SSL: "true",
    });
    const { spec } = await cluster.get("/api/v1/namespaces/sless-fn-shop/resourcequotas/sless-quota");
    expect(spec.hard).toEqual({ pods: "40", "limits.cpu": "2500m" });
    const { subsets } = await cluster.get(`${CORE}/endpoints/sless-operator`);
    expect(subsets[0].ports).toMatchObject([{ port: 9090 }]);

    const visible = JSON.stringify([printed, await cluster.list(DEPLOYMENTS), await project.state()]);
    for (const secret of ["-hush", btoa("secret-hush"), btoa("robot:registry-hush")])
      expect(visible).not.toContain(secret);
  });

  test("rbac-secrets-list, pull-secret-not-copied: the operator waits for its rights, CRDs and pull secret", async () => {
    const { resources } = (await project.state()).deployment;
    const { dependencies } = resources.find(({ urn }) => urn.endsWith("Deployment::sless-operator"));

    expect(dependencies.map((urn) => urn.replace(/.*:(\w+)::/, "$1 "))).toEqual(
      expect.arrayContaining([
        "ClusterRoleBinding sless",
        "Secret sless",
        ...["functions", "services", "triggers", "functionjobs"].map(
          (kind) => `CustomResourceDefinition sless-${kind}`,
        ),
      ]),
    );
  });

  test("a second up changes nothing, even after a refresh", async () => {
    expect(await project.up("--refresh", "--expect-no-changes")).toMatch(/\d+ unchanged/);
  });

  test("a second stack is refused, though the objects have our label, and has nothing to destroy", async () => {
    const second = await createProject({ program: platformProgram(), env: { KUBECONFIG: cluster.kubeconfig } });
    onTestFinished(second.remove);

    expect(await second.fails("up", "--yes", "--skip-preview")).toMatch(/is new to this stack.*- Namespace sless\n/s);
    expect(second.checkpoint().resources!.filter(({ type }) => type.startsWith("kubernetes:"))).toEqual([]);
  });

  test("rbac-secrets-list, pull-secret-not-copied: the operator's account can make each of its calls", async () => {
    const calls = await makeOperatorCalls(cluster);

    expect(calls.filter(({ status }) => status >= 300)).toEqual([]);
    expect(calls).toContainEqual({ call: "GET /api/v1/secrets", status: 200 });
  });

  test.each([
    ["GET", "/api/v1/nodes"],
    ["POST", `${CORE}/pods/any/exec?command=true`],
    ["POST", `${CORE}/pods`],
    ["POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"],
    ["POST", "/apis/rbac.authorization.k8s.io/v1/namespaces/shop/rolebindings"],
    ["DELETE", `${CORE}/secrets/sless-registry-auth`],
    ["DELETE", "/api/v1/namespaces/shop"],
    ["DELETE", `${CRDS}/functions.sless.kube5s.ru`],
  ])("the operator's account is refused %s %s", async (method, path) => {
    const request = await asOperator(cluster);
    expect((await request(method, path)).status).toBe(403);
  });

  test("a Function keeps fields that we do not know, and kubectl shows its runtime and phase", async () => {
    const spec = { runtime: "nodejs20", novel: { deep: [{ count: 1 }] } };
    const status = { phase: "Ready", novel: ["x"] };
    const type = { apiVersion: "sless.kube5s.ru/v1alpha1", kind: "Function" };
    await cluster.create(FUNCTIONS, { ...type, metadata: { name: "api" }, spec, extra: true });
    await cluster.request("PATCH", `${FUNCTIONS}/api/status`, { status });

    expect(await cluster.get(`${FUNCTIONS}/api`)).toMatchObject({ spec, status, extra: true });
    const table = await cluster.request("GET", FUNCTIONS, undefined, {
      Accept: "application/json;as=Table;g=meta.k8s.io;v=v1",
    });
    expect(table.data.rows[0].cells.slice(0, 3)).toEqual(["api", "nodejs20", "Ready"]);
  });

  test("a new S3 key rolls the operator alone, and the old key leaves the cluster", async () => {
    const consolePod = await readyPod("sless-funcs-service");
    await configure(project, {}, { storageSecretKey: "rotated-hush" });
    await project.up();

    expect(await variablesOf(await readyPod("sless-operator"))).toMatchObject({ S3_SECRET_KEY: "rotated-hush" });
    expect((await readyPod("sless-funcs-service")).metadata.uid).toBe(consolePod.metadata.uid);
    expect(JSON.stringify(await cluster.list(`${CORE}/secrets`))).not.toContain(btoa("secret-hush"));
  });

  test("pull-secret-not-copied: a new registry password keeps the Secret's name, and rolls the pods in place", async () => {
    const uidsOf = async (app: string) => ({
      pod: (await readyPod(app)).metadata.uid,
      deployment: (await cluster.get(`${DEPLOYMENTS}/${app}`)).metadata.uid,
    });
    const uids = () => Promise.all(["sless-operator", "sless-funcs-service"].map(uidsOf));
    const before = await uids();
    const { type, data } = await cluster.get(`${CORE}/secrets/sless-registry-auth`);
    const copyTo = (namespace: string) =>
      cluster.apply({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "sless-registry-auth", namespace },
        type,
        data,
      });
    for (const namespace of ["sless-fn-shop", "default"]) await copyTo(namespace);
    await configure(project, {}, { registryPassword: "rotated-hush" });
    await project.up();

    expect(atob((await cluster.get(copyIn("sless-fn-shop"))).data[".dockerconfigjson"])).toContain("rotated-hush");
    expect((await cluster.get(copyIn("default"))).data).toEqual(data);
    const check = async () => (await cli(["platform", "check", "--kubeconfig", cluster.kubeconfig])).all;
    expect(await check()).not.toContain("old copy");
    await copyTo("sless-fn-shop");
    expect(await check()).toMatch(/old copy of sless-registry-auth.*\n +- sless-fn-shop\n/);

    const { auths } = JSON.parse(await secretValue("sless-registry-auth", ".dockerconfigjson"));
    expect(atob(auths["registry.example.com"].auth)).toBe("robot:rotated-hush");
    expect(await uids()).toEqual(
      before.map(({ pod, deployment }) => ({ pod: expect.not.stringMatching(pod), deployment })),
    );
  });

  test("migrations-missing, console-image-pull: a pod that never gets ready fails the up while the old one serves", async () => {
    await configure(project, { operatorImage: "naeel/sless-operator:v0.1.52-broken", operatorRolloutTimeoutSec: 3 });

    expect(await project.fails("up", "--yes", "--skip-preview")).toMatch(/Deployment \(sless-operator\):\s+error/);
    expect((await readyPod("sless-operator")).spec.containers[0].image).toBe("naeel/sless-operator:v0.1.51");
  });

  test("an upgrade returns with the new image ready, though kubectl has set another", async () => {
    await cluster.kubectl("-n", "sless", "set", "image", "deployment/sless-operator", "operator=naeel/hotfix:v1");
    await configure(project, { operatorImage: "naeel/sless-operator:v0.1.52", operatorRolloutTimeoutSec: 600 });
    await project.up();

    expect((await readyPod("sless-operator")).spec.containers[0].image).toBe("naeel/sless-operator:v0.1.52");
  });

  test("after kubectl set image, an up with no change says so, and puts the program's image back, once", async () => {
    await cluster.kubectl("-n", "sless", "set", "image", "deployment/sless-operator", "operator=naeel/hotfix:v2");

    expect(await project.up()).toMatch(/kubectl-set changed Deployment sless\/sless-operator at/);
    expect((await readyPod("sless-operator")).spec.containers[0].image).toBe("naeel/sless-operator:v0.1.52");
    expect(await project.run("preview", "--expect-no-changes")).not.toContain("kubectl-set");
  });

  test("a downgrade is refused, and so is a destroy while a tenant has a function, until the program asks", async () => {
    await configure(project, { operatorImage: "naeel/sless-operator:v0.1.51" });
    expect(await project.fails("up", "--yes", "--skip-preview")).toContain(
      "v0.1.52, and naeel/sless-operator:v0.1.51 is older",
    );

    const count = project.checkpoint().resources.length;
    expect(await project.fails("destroy", "--yes", "--skip-preview")).toMatch(
      /would go offline:\s+- Function shop\/api/,
    );
    expect(project.checkpoint().resources).toHaveLength(count);

    await configure(project, { operatorAllowDowngrade: true, destroyWithFunctions: true });
    await project.up();
    expect((await readyPod("sless-operator")).spec.containers[0].image).toBe("naeel/sless-operator:v0.1.51");
  });

  test("a destroy that the program allows is still refused where the kubeconfig has moved to another address", async () => {
    const KUBECONFIG = `${cluster.kubeconfig} of elsewhere`;
    writeFileSync(KUBECONFIG, readFileSync(cluster.kubeconfig, "utf8").replace("127.0.0.1", "localhost"));
    const count = project.checkpoint().resources.length;

    const { all } = await project.spawn(["destroy", "--yes", "--skip-preview"], { KUBECONFIG });

    expect(all).toContain("the kubeconfig now leads to https://localhost:");
    expect(project.checkpoint().resources).toHaveLength(count);
  });

  test("destroy removes the operator, its rights and its password, and keeps the CRDs and the tenants' functions", async () => {
    await project.destroy();

    expect([await cluster.exists(copyIn("sless-fn-shop")), await cluster.exists(copyIn("default"))]).toEqual([
      false,
      true,
    ]);
    expect(await cluster.exists(CORE)).toBe(false);
    expect(await cluster.exists("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/sless-operator")).toBe(false);
    expect(await cluster.list(CRDS)).toHaveLength(4);
    expect(await cluster.exists(`${FUNCTIONS}/api`)).toBe(true);
  });
});

describe("a program of one's own, on the cluster that the destroy left", () => {
  let cloud: LocalCloud;
  let printed: string;

  beforeAll(async () => {
    // It stands in for the operator's API: its variables beat the platform's endpoint.
    cloud = await startLocalCloud({ namespaces: ["blog"] });
    await cluster.installGatewayApi("1.5.1", "httproutes");
    const args = {
      ...minimal,
      routing: { gateway: { name: "public", namespace: "gateways" } },
      tenants: [{ name: "shop", viewers: [{ kind: "User", name: "vera" }], editors: [{ kind: "User", name: "eda" }] }],
      onDelete: "delete",
    };
    project = await createProject({
      env: { ...cloud.env, KUBECONFIG: cluster.kubeconfig },
      files: { "api/handler.js": "exports.handle = () => 'hello';" },
      program: `
        const platform = new (require("pulumi-sless/platform").Platform)("sless", ${JSON.stringify(args)});
        exports.url = new HttpFunction("api", { sourceDir: "api", ...platform.tenant("blog") }).url;`,
    });
    printed = await project.up();
  });
  afterAll(async () => {
    project?.remove();
    await cloud?.stop();
  });

  test("a function in platform.tenant() is created after the operator, its route and the namespace", async () => {
    const { url } = await project.outputs();

    expect(url).toContain("/fn/blog/");
    expect(await (await fetch(url)).text()).toContain("hello");
    for (const first of ["Deployment sless-operator", "HTTPRoute sless", "Namespace sless-blog"]) {
      expect(printed).toMatch(inOrder(`${first} created`, "sless:Function api creating"));
    }
  });

  test("takes over the kept CRDs and namespace with the functions in them", async () => {
    expect((await cluster.get(`${FUNCTIONS}/api`)).spec.runtime).toBe("nodejs20");
  });

  test("ingress-504: routes through a Gateway with the same timeouts, once the route is accepted", async () => {
    const route = await cluster.get("/apis/gateway.networking.k8s.io/v1/namespaces/sless/httproutes/sless-operator");

    expect(route.spec.rules).toMatchObject([
      { timeouts: { request: "930s", backendRequest: "930s" }, backendRefs: [{ name: "sless-operator", port: 9090 }] },
    ]);
    expect(route.status.parents).toHaveLength(1);
    expect(await cluster.list("/apis/networking.k8s.io/v1/namespaces/sless/ingresses")).toEqual([]);
  });

  test.each([
    ["vera", "GET", `${FUNCTIONS}/api`, 200],
    ["vera", "PATCH", `${FUNCTIONS}/api`, 403],
    ["eda", "PATCH", `${FUNCTIONS}/api`, 200],
    ["eda", "GET", FUNCTIONS.replace("shop", "default"), 403],
    ["eda", "GET", "/api/v1/namespaces/shop/secrets", 403],
  ])("a tenant's viewer vera and editor eda: %s %s %s gives %i", async (user, method, path, status) => {
    const body = method === "PATCH" ? { spec: { memoryMb: 256 } } : undefined;
    expect((await cluster.request(method, path, body, { "Impersonate-User": user })).status).toBe(status);
  });

  test("the function is destroyed before them", async () => {
    printed = await project.destroy();

    for (const later of ["Deployment sless-operator", "HTTPRoute sless", "Namespace sless-blog"]) {
      expect(printed).toMatch(inOrder("sless:Function api deleted", `${later} deleting`));
    }
  });

  test('onDelete: "delete" has removed the namespace that this stack made, and nothing that it found', async () => {
    expect(await cluster.exists("/api/v1/namespaces/blog")).toBe(false);
    expect(await cluster.exists(`${FUNCTIONS}/api`)).toBe(true);
  });
});
