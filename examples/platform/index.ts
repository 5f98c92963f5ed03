// The program behind the root Pulumi.yaml. Each key is an argument's path: `storageBucket` is `storage.bucket`.
import * as pulumi from "@pulumi/pulumi";
import { Platform, type Credential } from "pulumi-sless/platform";

const config = new pulumi.Config();

// An empty key is an unset one. Platform reports all that are missing at once, which `config.require` would not.
const text = (key: string) => config.get(key) || undefined;
const secret = (key: string) => (text(key) ? config.getSecret(key) : undefined);

function credential(key: string): Credential {
  const value = secret(key);
  const [existingSecret, secretKey] = text(`${key}From`)?.split(/\/(.*)/) ?? [];
  return existingSecret === undefined ? value! : ({ existingSecret, key: secretKey, value } as Credential);
}

function gateway() {
  const [namespace, name, sectionName] = text("routingGateway")?.split("/") ?? [];
  return namespace === undefined ? undefined : { namespace, name, sectionName };
}

function pairs<T>(key: string, wrap: (value: string) => T) {
  const entries = config.requireObject<string[]>(key).map((entry) => entry.split(/=(.*)/s));
  // An entry with no "=" gets null, which Platform refuses. For undefined it would take the default.
  const values = entries.map(([name, value]) => [name, value === undefined ? null : wrap(value)]);
  return Object.fromEntries(values) as Record<string, T>;
}

const platform = new Platform("sless", {
  host: text("host")!,
  database: credential("database"),
  registry: {
    host: text("registryHost")!,
    username: text("registryUsername"),
    password: secret("registryPassword"),
    existingSecret: config.getBoolean("registryExistingSecret"),
  },
  storage: {
    endpoint: text("storageEndpoint"),
    region: text("storageRegion"),
    bucket: text("storageBucket")!,
    create: config.getBoolean("storageCreate"),
    accessKey: credential("storageAccessKey"),
    secretKey: credential("storageSecretKey"),
  },
  routing: {
    tlsSecret: text("routingTlsSecret"),
    issuer: text("routingIssuer"),
    clusterIssuer: text("routingClusterIssuer"),
    externalTls: config.getBoolean("routingExternalTls"),
    ingressClass: text("routingIngressClass"),
    gateway: gateway(),
    timeoutSec: config.getNumber("routingTimeoutSec") || undefined,
    consoleAnnotations: pairs("routingConsoleAnnotations", String),
  },
  maxFunctionTimeoutSec: config.getNumber("maxFunctionTimeoutSec"),
  maxUploadMb: config.getNumber("maxUploadMb"),
  operator: {
    image: text("operatorImage"),
    allowUnsupportedImage: config.getBoolean("operatorAllowUnsupportedImage"),
    ports: {
      api: config.getNumber("operatorApiPort"),
      metrics: config.getNumber("operatorMetricsPort"),
      health: config.getNumber("operatorHealthPort"),
    },
    variableNames: pairs("operatorVariableNames", String),
    env: pairs("operatorEnv", (value) => value && pulumi.secret(value)),
    rolloutTimeoutSec: config.getNumber("operatorRolloutTimeoutSec"),
  },
  console: config.getBoolean("console")
    ? {
        image: text("consoleImage"),
        token: credential("consoleToken"),
        port: config.getNumber("consolePort"),
        variableNames: pairs("consoleVariableNames", String),
      }
    : undefined,
  tenants: config.getObject("tenants"),
  installCrds: config.getBoolean("installCrds"),
  createNamespace: config.getBoolean("createNamespace"),
  onDelete: config.get("onDelete"),
});

export const endpoint = platform.endpoint;
