import type { Cluster } from "../support/kubernetes";

const SLESS = "sless.kube5s.ru/v1alpha1";
const pod = { containers: [{ name: "main", image: "example.com/fn:1" }] };
const job = { template: { spec: { ...pod, restartPolicy: "Never" } } };
const labels = { app: "probe" };

const ALL = "create get list watch update patch delete";
const WITH_STATUS = "create get list watch update patch status delete";

/** What the operator is known or assumed to do, written apart from the role that must allow it. */
const KINDS: [apiVersion: string, kind: string, plural: string, verbs: string, body: object][] = [
  [SLESS, "Function", "functions", WITH_STATUS, {}],
  [SLESS, "Service", "services", WITH_STATUS, {}],
  [SLESS, "Trigger", "triggers", WITH_STATUS, {}],
  [SLESS, "FunctionJob", "functionjobs", WITH_STATUS, {}],
  ["v1", "Secret", "secrets", "create get list watch", {}],
  ["v1", "Service", "services", ALL, { spec: { ports: [{ port: 8080 }] } }],
  ["v1", "Event", "events", "create patch", { involvedObject: { namespace: "sless-fn-probe" } }],
  [
    "apps/v1",
    "Deployment",
    "deployments",
    ALL,
    { spec: { paused: true, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } } },
  ],
  [
    "networking.k8s.io/v1",
    "Ingress",
    "ingresses",
    ALL,
    { spec: { defaultBackend: { service: { name: "probe", port: { number: 8080 } } } } },
  ],
  ["batch/v1", "Job", "jobs", "create get list watch delete", { spec: job }],
  ["batch/v1", "CronJob", "cronjobs", ALL, { spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: job } } }],
];

/** Requests with a token of the operator's ServiceAccount. */
export async function asOperator(cluster: Cluster) {
  const { status } = await cluster.create("/api/v1/namespaces/sless/serviceaccounts/sless-operator/token", {});
  return (method: string, path: string, body?: unknown) =>
    cluster.request(method, path, body, { Authorization: `Bearer ${status.token}` });
}

/** Makes every one of those calls, and returns each with its status. */
export async function makeOperatorCalls(cluster: Cluster) {
  const request = await asOperator(cluster);
  const calls: { call: string; status: number; message?: string }[] = [];
  async function send(method: string, path: string, body?: unknown) {
    const { status, data } = await request(method, path, body);
    calls.push({ call: `${method} ${path}`, status, message: data.message });
    return data;
  }
  // The cache reads a kind across all namespaces. A watch lasts a second, so they all run together.
  const watches: Promise<unknown>[] = [];
  const watch = (path: string) => watches.push(send("GET", `${path}?watch=true&timeoutSeconds=1`));

  await send("POST", "/api/v1/namespaces", { metadata: { name: "sless-fn-probe" } });
  await send("GET", "/api/v1/namespaces/sless-fn-probe");
  await send("GET", "/api/v1/namespaces/sless/secrets/sless-registry-auth");

  for (const [apiVersion, kind, plural, verbs, body] of KINDS) {
    const base = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const collection = `${base}/namespaces/sless-fn-probe/${plural}`;
    const path = `${collection}/probe`;
    const object = { apiVersion, kind, metadata: { name: "probe" }, ...body };
    const current = async () => (apiVersion === SLESS ? cluster.get(path) : object);
    const actions = {
      create: () => send("POST", collection, object),
      get: () => send("GET", path),
      list: () => send("GET", `${base}/${plural}`),
      watch: () => watch(`${base}/${plural}`),
      update: async () => send("PUT", path, await current()),
      patch: () => send("PATCH", path, { metadata: { annotations: { "last-built-s3key": "1" } } }),
      status: async () => send("PUT", `${path}/status`, { ...(await current()), status: { phase: "Ready" } }),
      delete: () => send("DELETE", path),
    };
    for (const verb of verbs.split(" ")) await actions[verb]();
  }

  watch("/api/v1/namespaces");
  watch("/api/v1/pods");
  await send("GET", "/api/v1/namespaces");
  await send("GET", "/api/v1/pods");
  // On no node, so that the API server asks no kubelet for its log.
  await cluster.create("/api/v1/namespaces/default/pods", { metadata: { name: "job" }, spec: pod });
  await send("GET", "/api/v1/namespaces/default/pods/job");
  await send("GET", "/api/v1/namespaces/default/pods/job/log");

  const leases = "/apis/coordination.k8s.io/v1/namespaces/sless/leases";
  await send("POST", leases, { metadata: { name: "leader" } });
  await send("PUT", `${leases}/leader`, await send("GET", `${leases}/leader`));

  await Promise.all(watches);
  return calls;
}
