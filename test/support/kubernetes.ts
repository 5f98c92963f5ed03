import { generateKeyPairSync, randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { Agent } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import axios from "axios";
import { execa } from "execa";
import { quietPort } from "../../src/tools/local-cloud/base/listen";
import { cleanEnv, root, writeFiles } from "./project";

const CONTROLLERS =
  "namespace,garbagecollector,deployment,replicaset,serviceaccount,endpoint,endpointslice,resourcequota";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** A real API server with RBAC on, its etcd and its controllers, on loopback. It has no node: see `playNode`. */
export async function startCluster() {
  const dir = mkdtempSync(join(tmpdir(), "sless-kubernetes-"));
  const [etcd, peer] = [`http://127.0.0.1:${await quietPort()}`, `http://127.0.0.1:${await quietPort()}`];
  const port = await quietPort();
  const server = `https://127.0.0.1:${port}`;
  const adminToken = randomUUID();
  const authority = join(dir, "apiserver.crt");
  const kubeconfig = join(dir, "kubeconfig");
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFiles(dir, {
    "tokens.csv": `${adminToken},admin,admin,system:masters\n`,
    "accounts.key": privateKey.export({ type: "sec1", format: "pem" }).toString(),
    kubeconfig: JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server, "certificate-authority": authority } }],
      users: [{ name: "admin", user: { token: adminToken } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "admin" } }],
      "current-context": "test",
    }),
  });

  let failure: Error | undefined;
  const stops: (() => Promise<unknown>)[] = [];
  function start(program: string, flags: Record<string, string | number>) {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = execa(program, args, { cwd: dir, env: cleanEnv(), reject: false });
    void child.then(({ code, stderr }) => {
      const cause = code === "ENOENT" ? "is not installed: `npm test` sets it up" : `ended:\n${stderr.slice(-2000)}`;
      failure ??= new Error(`${program} ${cause}`);
    });
    stops.push(() => (child.kill("SIGKILL"), child));
  }
  async function stop() {
    await Promise.all(stops.map((end) => end()));
    rmSync(dir, { recursive: true, force: true });
  }

  let httpsAgent: Agent | undefined;
  /** Resolves with any status. A PATCH is a merge patch. */
  const request = (method: string, url: string, data?: unknown, headers: Record<string, string> = {}) =>
    axios({
      method,
      url,
      data,
      baseURL: server,
      httpsAgent,
      proxy: false,
      validateStatus: null,
      headers: {
        Authorization: `Bearer ${adminToken}`,
        "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
        ...headers,
      },
    });
  async function call(method: string, path: string, body?: unknown) {
    const { status, data } = await request(method, path, body);
    if (status >= 300) throw new Error(`${method} ${path}: ${status} ${data.message}`);
    return data;
  }
  async function isReady() {
    httpsAgent = new Agent({ ca: readFileSync(authority), keepAlive: true });
    return call("GET", "/readyz");
  }

  start("etcd", {
    "data-dir": "etcd",
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  });
  start("kube-apiserver", {
    "etcd-servers": etcd,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "endpoint-reconciler-type": "none",
    "authorization-mode": "RBAC",
    "token-auth-file": "tokens.csv",
    "cert-dir": dir,
    "service-cluster-ip-range": "10.96.0.0/24",
    "service-account-key-file": "accounts.key",
    "service-account-signing-key-file": "accounts.key",
    "service-account-issuer": server,
  });
  while (!(await isReady().catch(() => false))) {
    if (failure) {
      await stop();
      throw failure;
    }
    await sleep(250);
  }
  start("kube-controller-manager", {
    kubeconfig,
    "leader-elect": "false",
    "secure-port": 0,
    controllers: CONTROLLERS,
    "resource-quota-sync-period": "5s",
  });

  const kubectl = async (...args: string[]) =>
    (await execa("kubectl", ["--kubeconfig", kubeconfig, "--cache-dir", dir, ...args], { env: cleanEnv() })).stdout;

  /** Gateway API's own CRDs: all of them, or that of one plural. */
  async function installGatewayApi(version: "1.5.1" | "1.1.0", plural?: string) {
    const folder = join(root, ".tools/bin", `gateway-api-${version}`);
    if (!existsSync(folder)) throw new Error("Gateway API's CRDs are not installed: `npm test` sets them up.");
    const path = plural ? join(folder, `gateway.networking.k8s.io_${plural}.yaml`) : `${folder}/`;
    await kubectl("apply", "--server-side", "-f", path);
    await kubectl("wait", "--for=condition=Established", "--timeout=10m", "crd", "--all");
  }

  return {
    kubeconfig,
    server,
    authority,
    adminToken,
    kubectl,
    installGatewayApi,
    /** Also for objects that exist. */
    apply: (...objects: object[]) => {
      writeFiles(dir, { "apply.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }) });
      return kubectl("apply", "-f", join(dir, "apply.json"));
    },
    request,
    stop,
    get: (path: string) => call("GET", path),
    create: (path: string, body: unknown) => call("POST", path, body),
    list: async (path: string): Promise<any[]> => (await call("GET", path)).items,
    exists: async (path: string) => (await request("GET", path)).status !== 404,
  };
}
