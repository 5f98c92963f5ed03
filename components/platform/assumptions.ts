// What no manifest or source of sless confirms. docs/platform.md lists each with the way to check and override it.

export const CRD_VERSION = "v1alpha1";

export const OPERATOR_PORTS = { api: 9090, metrics: 8080, health: 8081 };
export const OPERATOR_PROBES = { live: "/healthz", ready: "/readyz" };

export const OPERATOR_VARIABLES = {
  database: "POSTGRES_DSN",
  storageEndpoint: "S3_ENDPOINT",
  storageBucket: "S3_BUCKET",
  storageAccessKey: "S3_ACCESS_KEY",
  storageSecretKey: "S3_SECRET_KEY",
  storageTls: "S3_USE_SSL",
  registryHost: "REGISTRY_HOST",
  registrySecret: "REGISTRY_SECRET",
  apiPort: "API_PORT",
  host: "INGRESS_HOST",
};

export const UPLOAD_LIMIT_MB = 32;

export const CONSOLE_PORT = 8080;
export const CONSOLE_VARIABLES = { operatorUrl: "SLESS_OPERATOR_URL", token: "SLESS_TOKEN" };
