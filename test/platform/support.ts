import { createProject, root, type Project } from "../support/project";

export const minimal = {
  host: "sless.example.com",
  database: "postgres://sless:db-hush@db.example.com/sless",
  registry: { host: "registry.example.com/team", username: "robot", password: "registry-hush" },
  storage: { endpoint: "s3.example.com", bucket: "code", accessKey: "access-hush", secretKey: "secret-hush" },
  routing: { clusterIssuer: "letsencrypt" },
};

/** The stack that `pulumi up` makes at the root of the repository. */
export const rootProject = (stack: string, env: Record<string, string> = {}) =>
  createProject({
    dir: root,
    stack,
    env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true", KUBECONFIG: "/dev/null", ...env },
  });

export function configure(project: Project, plain: Record<string, unknown>, secret: Record<string, string> = {}) {
  const flags = (flag: string, values: object) => Object.entries(values).flatMap((entry) => [flag, entry.join("=")]);
  return project.run("config", "set-all", "--path", ...flags("--plaintext", plain), ...flags("--secret", secret));
}

/** A program of one `Platform`. `opts` is source text, with `k8s` in scope. */
export const platformProgram = (args: object = {}, opts = "{}") => `
  const k8s = require("@pulumi/kubernetes");
  const { Platform } = require("pulumi-sless/platform");
  const platform = new Platform("sless", ${JSON.stringify({ ...minimal, ...args })}, ${opts});`;

/** Stands in for another project's CRD, and accepts any field. */
export function anyFieldsCrd(group: string, kind: string, scope: "Cluster" | "Namespaced") {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: "v1", served: true, storage: true, schema }] },
  };
}
