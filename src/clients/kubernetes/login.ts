import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { Problem } from "../../base/problem";
import type { Located, Target, UserConfig } from "./kubeconfig";

/** Long enough to sign in through a browser. */
const LOGIN_COMMAND_TIMEOUT_MS = 120_000;

export interface Login {
  tls: { ca?: Buffer; cert?: Buffer | string; key?: Buffer | string };
  headers: Record<string, string | string[]>;
}

interface ExecCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
}

/** A kubeconfig holds each of these in base64, under `KEY-data`, or names its file. */
function pem(entry: Located<object>, key: string): Buffer | undefined {
  const { [`${key}-data`]: data, [key]: path } = entry as Record<string, string | undefined>;
  if (data) return Buffer.from(data, "base64");
  return path ? readFileSync(resolve(entry.dir, path)) : undefined;
}

/** How managed clusters and single sign-on hand out credentials. */
async function runLoginCommand(exec: NonNullable<UserConfig["exec"]>, target: Target): Promise<ExecCredential> {
  const { server, extensions } = target.cluster;
  const cluster = {
    server,
    "certificate-authority-data": pem(target.cluster, "certificate-authority")?.toString("base64"),
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
  const request = { apiVersion: exec.apiVersion, kind: "ExecCredential", spec: { interactive: false, cluster } };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify(request),
  };
  const command = /[\\/]/.test(exec.command) ? resolve(target.user.dir, exec.command) : exec.command;
  try {
    const { stdout } = await promisify(execFile)(command, exec.args ?? [], { env, timeout: LOGIN_COMMAND_TIMEOUT_MS });
    return JSON.parse(stdout).status ?? {};
  } catch (error) {
    // Not the error's message: it quotes the arguments or the output, and either may hold a secret.
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    const cause = code === "ENOENT" ? "is not installed" : "gave no credential";
    throw new Problem(`the kubeconfig's login command, ${exec.command}, ${cause}.`, { said: stderr?.trim() });
  }
}

export async function logIn(target: Target): Promise<Login> {
  const { cluster, user } = target;
  const savedToken = user.tokenFile ? readFileSync(resolve(user.dir, user.tokenFile), "utf8").trim() : user.token;
  const issued = user.exec && !savedToken ? await runLoginCommand(user.exec, target) : {};
  const token = savedToken || issued.token || user["auth-provider"]?.config?.["id-token"];

  const headers: Login["headers"] = {};
  if (user.username)
    headers.Authorization = `Basic ${Buffer.from(`${user.username}:${user.password}`).toString("base64")}`;
  if (token) headers.Authorization = `Bearer ${token}`;
  if (user.as) headers["Impersonate-User"] = user.as;
  if (user["as-groups"]) headers["Impersonate-Group"] = user["as-groups"];
  const tls = {
    ca: pem(cluster, "certificate-authority"),
    cert: issued.clientCertificateData ?? pem(user, "client-certificate"),
    key: issued.clientKeyData ?? pem(user, "client-key"),
  };
  return { tls, headers };
}
