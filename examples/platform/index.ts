// The program behind the root Pulumi.yaml. Each key is an argument's path: `storageBucket` is `storage.bucket`.
import * as pulumi from "@pulumi/pulumi";
import { Platform, type PlatformArgs } from "pulumi-sless/platform";
import { credential, flag, list, number, pairs, refuseOtherKeys, secret, text } from "./config";

function gateway() {
  const [namespace, name, sectionName] = text("routingGateway")?.split("/") ?? [];
  return namespace === undefined ? undefined : { namespace, name, sectionName };
}

/** From a taint as kubectl writes it: KEY, KEY=value, or either with :Effect. */
function toleration(taint: string) {
  const [pair, effect] = taint.split(":");
  const [key, value] = pair.split("=");
  return { key, value, operator: value === undefined ? "Exists" : "Equal", effect: effect as "NoSchedule" } as const;
}

/** Each entry of `tenantQuotas` is TENANT.LIMIT=NUMBER. */
function tenants() {
  const limits = Object.entries(pairs("tenantQuotas", (value) => Number(value.trim() || NaN)));
  const quotaOf = (tenant: string) =>
    Object.fromEntries(
      limits.flatMap(([key, most]) => (tenantOf(key) === tenant ? [[key.slice(tenant.length + 1), most]] : [])),
    );
  const tenantOf = (key: string) => key.replace(/\.\w+$/, "");
  const [names, subjects] = [list("tenants"), list("tenantSubjects")];
  const stray = limits.find(([key]) => ![...names, ...subjects].includes(tenantOf(key)));
  if (stray)
    throw new pulumi.RunError(
      `tenantQuotas: "${stray[0]}" is not TENANT.LIMIT, with one of tenants or tenantSubjects.`,
    );
  return [
    ...names.map((name) => (Object.keys(quotaOf(name)).length > 0 ? { name, quota: quotaOf(name) } : name)),
    ...subjects.map((subject) => ({ subject, quota: quotaOf(subject) })),
  ];
}

/** "off", or a pod security level. */
function isolation(): PlatformArgs["isolation"] {
  const [level, admit] = [text("isolation")?.trim().toLowerCase(), list("isolationAdmit")];
  if (level === "off") return false;
  return level || admit.length > 0 ? { podSecurity: level as "baseline", admit } : undefined;
}

const [apiAllow, apiHost] = [list("routingApiAllow"), text("routingApiHost")];
const monitored = {
  serviceMonitor: flag("operatorServiceMonitor"),
  labels: pairs("operatorServiceMonitorLabels", String),
};
const runtimes = list("runtimes");
const consoleOptions = {
  image: text("consoleImage"),
  token: credential("consoleToken"),
  port: number("consolePort"),
  variableNames: pairs("consoleVariableNames", String),
};

const args: PlatformArgs = {
  host: text("host")!,
  database: credential("database"),
  registry: {
    host: text("registryHost")!,
    username: text("registryUsername"),
    password: secret("registryPassword"),
    existingSecret: flag("registryExistingSecret"),
  },
  storage: {
    endpoint: text("storageEndpoint"),
    region: text("storageRegion"),
    bucket: text("storageBucket")!,
    create: flag("storageCreate"),
    accessKey: credential("storageAccessKey"),
    secretKey: credential("storageSecretKey"),
  },
  routing: {
    tlsSecret: text("routingTlsSecret"),
    issuer: text("routingIssuer"),
    clusterIssuer: text("routingClusterIssuer"),
    externalTls: flag("routingExternalTls"),
    ingressClass: text("routingIngressClass"),
    gateway: gateway(),
    api:
      apiAllow.length > 0 || apiHost ? { allow: apiAllow.length > 0 ? apiAllow : undefined, host: apiHost } : undefined,
    timeoutSec: number("routingTimeoutSec"),
    consoleAnnotations: pairs("routingConsoleAnnotations", String),
    consoleGuardedElsewhere: flag("routingConsoleGuardedElsewhere"),
  },
  maxFunctionTimeoutSec: number("maxFunctionTimeoutSec"),
  maxUploadMb: number("maxUploadMb"),
  operator: {
    image: text("operatorImage"),
    allowUnsupportedImage: flag("operatorAllowUnsupportedImage"),
    allowDowngrade: flag("operatorAllowDowngrade"),
    metrics: flag("operatorMetrics") || monitored.serviceMonitor ? monitored : undefined,
    ports: {
      api: number("operatorApiPort"),
      metrics: number("operatorMetricsPort"),
      health: number("operatorHealthPort"),
    },
    variableNames: pairs("operatorVariableNames", String),
    env: pairs("operatorEnv", (value) => value && pulumi.secret(value)),
    rolloutTimeoutSec: number("operatorRolloutTimeoutSec"),
    drainSec: number("operatorDrainSec"),
    nodeSelector: pairs("operatorNodeSelector", String),
    tolerations: list("operatorTolerations").map(toleration),
    priorityClassName: text("operatorPriorityClassName"),
    podAnnotations: pairs("operatorPodAnnotations", String),
  },
  console: flag("console") ? consoleOptions : undefined,
  tenants: tenants(),
  quota: {
    functions: number("quotaFunctions"),
    services: number("quotaServices"),
    triggers: number("quotaTriggers"),
    pods: number("quotaPods"),
    memoryMb: number("quotaMemoryMb"),
    cpu: number("quotaCpu"),
  },
  isolation: isolation(),
  destroyWithFunctions: flag("destroyWithFunctions"),
  runtimes: runtimes.length > 0 ? runtimes : undefined,
  adopt: flag("adopt"),
  installCrds: flag("installCrds"),
  createNamespace: flag("createNamespace"),
  onDelete: text("onDelete") as PlatformArgs["onDelete"],
};
refuseOtherKeys();

export const endpoint = new Platform("sless", args).endpoint;
