// Finds a cluster by the rules of Pulumi's Kubernetes plugin, which are kubectl's. The official client is too heavy
// for a package that app teams install, and merges files by other rules, so it could read one cluster while the plugin
// writes to another.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { Problem } from "../../base/problem";

/** The Kubernetes provider's settings of the same names. */
export interface ClusterChoice {
  /** A path, or the file's contents. Without it: `$KUBECONFIG`, `~/.kube/config`, or the pod that this runs in. */
  kubeconfig?: string;
  context?: string;
  cluster?: string;
}

export interface ClusterConfig {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface UserConfig {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  "auth-provider"?: { config?: { "id-token"?: string } };
  exec?: { apiVersion: string; command: string; args?: string[]; env?: { name: string; value: string }[] };
  as?: string;
  "as-groups"?: string[];
}

/** `dir` is what the entry's relative paths start from. */
export type Located<T> = T & { dir: string };

export interface Target {
  cluster: Located<ClusterConfig>;
  user: Located<UserConfig>;
}

interface Sections {
  cluster: ClusterConfig;
  user: UserConfig;
  context: { cluster?: string; user?: string };
}

type Kubeconfig = { "current-context"?: string } & {
  [K in keyof Sections as `${K}s`]?: ({ name: string } & Sections)[];
};

const POD_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

function read(text: string, origin: string, dir: string): Located<Kubeconfig> {
  try {
    const config: unknown = parse(text, { logLevel: "error", uniqueKeys: false }) ?? {};
    if (typeof config === "object") return { ...config, dir };
  } catch {
    // The parser's message would quote a line, which may hold a token.
  }
  throw new Problem(`${origin} is not a kubeconfig.`);
}

function load(kubeconfig: string | undefined, env: NodeJS.ProcessEnv): Located<Kubeconfig>[] {
  if (kubeconfig) {
    const path = kubeconfig.replace(/^~(?=\/)/, homedir());
    // Here the plugin takes relative paths from the working directory, and not from the file.
    if (existsSync(path)) return [read(readFileSync(path, "utf8"), path, ".")];
    return [read(kubeconfig, "the setting kubeconfig names no file, and its text", ".")];
  }
  return (env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), ".kube", "config")])
    .filter((path) => existsSync(path))
    .map((path) => read(readFileSync(path, "utf8"), path, dirname(resolve(path))));
}

export function findTarget(choice: ClusterChoice, env: NodeJS.ProcessEnv = process.env): Target {
  const files = load(choice.kubeconfig, env);
  /** Among several files, the first that has the name wins. */
  function entry<K extends keyof Sections>(kind: K, name: string | undefined): Located<Sections[K]> | undefined {
    for (const file of files) {
      const found = file[`${kind}s` as const]?.find((named) => named.name === name);
      if (found) return { ...found[kind], dir: file.dir };
    }
    return undefined;
  }

  const contextName = choice.context || files.map((file) => file["current-context"]).find(Boolean);
  const context = entry("context", contextName);
  if (contextName && !context) throw new Problem(`the kubeconfig has no context called ${contextName}.`);
  const clusterName = choice.cluster || context?.cluster;
  const cluster = entry("cluster", clusterName);
  if (cluster?.server) return { cluster, user: entry("user", context?.user) ?? { dir: "." } };
  if (clusterName) throw new Problem(`the kubeconfig has no server for the cluster ${clusterName}.`);

  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (choice.kubeconfig || !host) throw new Problem("no kubeconfig with a current context was found.");
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return {
    cluster: { server, "certificate-authority": "ca.crt", dir: POD_ACCOUNT },
    user: { tokenFile: "token", dir: POD_ACCOUNT },
  };
}
