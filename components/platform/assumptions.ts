// What no manifest or source of sless confirms. docs/platform.md lists each with its override.

export const CRD_VERSION = "v1alpha1";

export const OPERATOR_PORTS = {
  /** The API and the proxy to functions. */
  api: 9090,
  /** Prometheus metrics. */
  metrics: 8080,
  /** `/healthz` and `/readyz`. */
  health: 8081,
};
export const OPERATOR_PROBES = { live: "/healthz", ready: "/readyz" };

export const METRICS_PATH = "/metrics";

/** Of each function's Service, which is confirmed, and so of its pods. */
export const FUNCTION_PORT = 8080;

export const OPERATOR_VARIABLES = {
  /** The PostgreSQL connection string. */
  database: "POSTGRES_DSN",
  /** The S3 service's host. */
  storageEndpoint: "S3_ENDPOINT",
  /** The bucket's name. */
  storageBucket: "S3_BUCKET",
  /** The S3 access key. */
  storageAccessKey: "S3_ACCESS_KEY",
  /** The S3 secret key. */
  storageSecretKey: "S3_SECRET_KEY",
  /** Whether S3 is reached over TLS. */
  storageTls: "S3_USE_SSL",
  /** Where builds push. */
  registryHost: "REGISTRY_HOST",
  /** The name of the pull secret. */
  registrySecret: "REGISTRY_SECRET",
  /** The port that the API listens on. */
  apiPort: "API_PORT",
  /** The public host. */
  host: "INGRESS_HOST",
};

export const UPLOAD_LIMIT_MB = 32;

export const CONSOLE_PORT = 8080;
export const CONSOLE_VARIABLES = {
  /** The operator's address inside the cluster. */
  operatorUrl: "SLESS_OPERATOR_URL",
  /** What it calls the operator with. */
  token: "SLESS_TOKEN",
};
