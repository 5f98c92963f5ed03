import { Agent, type AgentOptions } from "node:https";
import axios, { type AxiosInstance, type AxiosRequestConfig, type AxiosResponse } from "axios";
import { SocksProxyAgent } from "socks-proxy-agent";
import { parseProxy, proxyFor } from "../../base/http/proxy";
import { Problem } from "../../base/problem";
import { findTarget, type ClusterChoice, type ClusterConfig } from "./kubeconfig";
import { logIn, type Login } from "./login";

const REQUEST_TIMEOUT_MS = 30_000;

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  generation?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  creationTimestamp?: string;
  deletionTimestamp?: string;
  ownerReferences?: object[];
  resourceVersion?: string;
  managedFields?: { manager: string; time?: string; subresource?: string; fieldsV1?: FieldSet }[];
}

/** The fields that one writer owns, as a tree of their names. */
export interface FieldSet {
  [field: string]: FieldSet;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

export interface KubernetesObject {
  metadata: Metadata;
}

export interface Right {
  verb: string;
  group: string;
  resource: string;
  namespace?: string;
}

export interface Address {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
}

/** It holds for kinds whose plural is regular. */
export const pluralOf = (kind: string): string =>
  kind.toLowerCase().replace(/cy$/, "cie") + (kind.endsWith("s") ? "es" : "s");

/** What the cluster holds is a reason not to go on. Any other `Problem` is a failure to find that out. */
export class Objection extends Problem {}

/** The path of an object, or without `name` of all of its kind. */
export function pathOf({ apiVersion, kind, namespace, name }: Address): string {
  const scope = namespace && `namespaces/${namespace}`;
  return [apiVersion === "v1" ? "/api" : "/apis", apiVersion, scope, pluralOf(kind), name].filter(Boolean).join("/");
}

export const titleOf = ({ kind, namespace, name }: Omit<Address, "apiVersion">): string =>
  `${kind} ${namespace ? `${namespace}/` : ""}${name}`;

function transportOf(
  server: string,
  config: ClusterConfig,
  { tls }: Login,
  env?: NodeJS.ProcessEnv,
): AxiosRequestConfig {
  const options: AgentOptions = {
    ...tls,
    servername: config["tls-server-name"],
    rejectUnauthorized: !config["insecure-skip-tls-verify"],
  };
  const proxyUrl = config["proxy-url"]?.trim();
  if (proxyUrl && /^socks5:/i.test(proxyUrl)) {
    // With the h, the proxy resolves the server's name, as it does for kubectl.
    return { httpsAgent: new SocksProxyAgent(proxyUrl.replace(/^socks5:/i, "socks5h:"), options), proxy: false };
  }
  const proxy = proxyUrl ? parseProxy("the kubeconfig's proxy-url", proxyUrl) : proxyFor(server, env);
  return { httpsAgent: new Agent({ ...options, maxSockets: 8, keepAlive: true }), proxy: proxy?.config ?? false };
}

/** A small client of a Kubernetes API server. Whatever it cannot find out is a `Problem`, and never an empty answer. */
export class Cluster {
  private constructor(
    readonly server: string,
    private readonly http: AxiosInstance,
  ) {}

  static async connect(choice: ClusterChoice, env?: NodeJS.ProcessEnv): Promise<Cluster> {
    const target = findTarget(choice, env);
    const login = await logIn(target);
    const server = target.cluster.server.replace(/^(?!https?:\/\/)/, "https://");
    const http = axios.create({
      ...transportOf(server, target.cluster, login, env),
      baseURL: server,
      headers: login.headers,
      maxRedirects: 0,
      validateStatus: null,
    });
    return new Cluster(server, http);
  }

  /** Resolves to nothing only if the API server itself says that there is no such thing. */
  async get<T = KubernetesObject>(path: string): Promise<T | undefined> {
    const reply = await this.send("GET", path);
    if (reply.status === 404 && (reply.data?.reason === "NotFound" || (await this.lacksApiOf(path)))) return undefined;
    return this.bodyOf(reply, path);
  }

  /** Empty if the cluster has no such kind. */
  async list<T = KubernetesObject>(path: string): Promise<T[]> {
    return (await this.get<{ items: T[] }>(path))?.items ?? [];
  }

  /** Asks the server whether this account has a right. Nothing is stored. */
  async allows(resourceAttributes: Right): Promise<boolean> {
    const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
    const reply = await this.send("POST", path, { spec: { resourceAttributes } });
    return this.bodyOf<{ status: { allowed: boolean } }>(reply, path).status.allowed;
  }

  /** A merge patch. */
  async patch(path: string, changes: object): Promise<void> {
    this.bodyOf(await this.send("PATCH", path, changes), path);
  }

  async delete(path: string): Promise<void> {
    const reply = await this.send("DELETE", path);
    if (reply.data?.reason !== "NotFound") this.bodyOf(reply, path);
  }

  /** An API that is not installed answers with a 404 in plain text, just as a proxy before the server might. */
  private async lacksApiOf(path: string): Promise<boolean> {
    const reply = await this.send("GET", "/apis");
    const { groups } = this.bodyOf<{ groups?: { name: string; versions: { version: string }[] }[] }>(reply, "/apis");
    const [, root, group, version, ...rest] = path.replace(/\?.*/, "").split("/");
    if (root !== "apis" || !groups) return false;
    const versions = groups.find(({ name }) => name === group)?.versions ?? [];
    if (!versions.some((served) => version === undefined || served.version === version)) return true;
    if (rest.length === 0) return false;
    // Gateway API's kinds are installed one by one.
    const api = `/apis/${group}/${version}`;
    const { resources } = this.bodyOf<{ resources: { name: string }[] }>(await this.send("GET", api), api);
    return !resources.some(({ name }) => name === rest[rest[0] === "namespaces" ? 2 : 0]);
  }

  private async send(method: string, url: string, data?: object): Promise<AxiosResponse> {
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const headers = method === "PATCH" ? { "Content-Type": "application/merge-patch+json" } : {};
    try {
      return await this.http.request({ method, url, data, headers, signal });
    } catch (error) {
      // Only the message leaves here: the error itself holds the request's headers.
      const { message, code } = error as NodeJS.ErrnoException;
      const said = signal.aborted ? `no reply within ${REQUEST_TIMEOUT_MS / 1000}s` : message || code;
      throw new Problem(`${this.server} could not be reached.`, { said });
    }
  }

  private bodyOf<T>({ status, data }: AxiosResponse, path: string): T {
    if (status < 300 && (data?.kind || data?.gitVersion)) return data;
    const said = data?.kind === "Status" ? data.message : "That is not an answer of Kubernetes.";
    throw new Problem(`${this.server} answered ${status} for ${path}.`, { said });
  }
}
