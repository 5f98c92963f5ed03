import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { typeTest } from "../../providers/core/type-test";
import { type Cluster, Objection } from "../../src/clients/kubernetes/cluster";
import { liveOperator } from "../../src/clients/kubernetes/operator";
import { NAMESPACE, OPERATOR, REGISTRY_SECRET } from "../../src/clients/kubernetes/sless";
import { mainContainer } from "./adopted-workload";
import { check, port } from "./arguments";
import { OPERATOR_PORTS, OPERATOR_PROBES, OPERATOR_VARIABLES } from "./assumptions";
import { Crds } from "./crds";
import { database, type Credential } from "./credentials";
import { imageReference, isDowngrade, listFaults, OPERATOR_IMAGE, operatorFaults } from "./images";
import { createMetrics, metricsOptions, type MetricsOptions } from "./metrics";
import { Part } from "./part";
import { Rbac } from "./rbac";
import { Registry } from "./registry";
import { publicHost } from "./routing-options";
import { Storage } from "./storage";
import { createWorkload } from "./workload";
import { eachVariableOnce, variableNames, workloadOptions, type WorkloadOptions } from "./workload-options";

/** The operator's settings. */
export interface OperatorOptions extends WorkloadOptions {
  /**
   * With a fixed tag or a digest.
   * @default "naeel/sless-operator:v0.1.51"
   */
  image?: string;
  /** Turns the refusal of `latest` and of versions before v0.1.51 into a warning. */
  allowUnsupportedImage?: boolean;
  /**
   * Lets `up` put an earlier version in place of the one in the cluster. The operator migrates its own database, and an
   * earlier one may not be able to read what a later one has left.
   * @default false
   */
  allowDowngrade?: boolean;
  /**
   * Makes the Service `sless-operator-metrics`, for the port `ports.metrics`.
   * @default false
   */
  metrics?: boolean | MetricsOptions;
  /**
   * Where the image listens. Only `api` is passed to it.
   * @default { api: 9090, metrics: 8080, health: 8081 }
   */
  ports?: Partial<typeof OPERATOR_PORTS>;
  /**
   * The variables that the image reads, where they differ from ours: `{ database: "DATABASE_URL" }`. Ours are
   * `POSTGRES_DSN`, `S3_ENDPOINT`, `S3_BUCKET`, `S3_ACCESS_KEY`, `S3_SECRET_KEY`, `S3_USE_SSL`, `REGISTRY_HOST`,
   * `REGISTRY_SECRET`, `API_PORT` and `INGRESS_HOST`.
   */
  variableNames?: Partial<typeof OPERATOR_VARIABLES>;
}

/** What an `Operator` takes when it is used without `Platform`. */
export interface OperatorArgs extends OperatorOptions {
  /** The public host of the API and of every function. */
  host: pulumi.Input<string>;
  /** A PostgreSQL connection string with the right to create tables, or anything with a `url`, such as `Database`. */
  database: Credential | { url: pulumi.Input<string> };
  /** Where builds push their images. */
  registry: Registry;
  /** Where uploaded code is kept. */
  storage: Storage;
  /** Its account and rights. Leave them out only if something else has installed them. */
  rbac?: Rbac;
  /** The definitions that it needs. Leave them out only if something else has installed them. */
  crds?: Crds;
}

type Ports = typeof OPERATOR_PORTS;

// The schema leaves these defaults out, since a takeover must know what the program itself has set.
const portsOf = ({ api, metrics, health }: Partial<Ports>): Ports => ({
  api: api ?? OPERATOR_PORTS.api,
  metrics: metrics ?? OPERATOR_PORTS.metrics,
  health: health ?? OPERATOR_PORTS.health,
});

/** @internal */
export const operatorOptions = z
  .strictObject({
    ...workloadOptions,
    image: imageReference.optional(),
    allowUnsupportedImage: z.boolean().optional(),
    allowDowngrade: z.boolean().optional(),
    metrics: metricsOptions.optional(),
    ports: z
      .strictObject({ api: port, metrics: port, health: port })
      .partial()
      .refine((given) => {
        const { api, metrics, health } = portsOf(given);
        return api !== metrics && metrics !== health;
      }, "puts the metrics on another listener's port: move ports.metrics too")
      .prefault({}),
    variableNames: variableNames(OPERATOR_VARIABLES),
  })
  .check(eachVariableOnce)
  .refine(({ image, allowUnsupportedImage }) => allowUnsupportedImage || operatorFaults(image!).length === 0, {
    path: ["image"],
    when: ({ value }) => typeof (value as OperatorOptions | null)?.image === "string",
    error({ input }) {
      const { image } = input as { image: string };
      return `${listFaults(image, operatorFaults(image))}\n    Use v0.1.51 or later, or set allowUnsupportedImage.`;
    },
  });

const schema = operatorOptions.safeExtend({
  host: publicHost,
  database,
  registry: z.instanceof(Registry),
  storage: z.instanceof(Storage),
  rbac: z.instanceof(Rbac).optional(),
  crds: z.instanceof(Crds).optional(),
});

function containerOf(image: string, ports: Ports, rolloutTimeoutSec: number): k8s.types.input.core.v1.Container {
  const live = { httpGet: { path: OPERATOR_PROBES.live, port: ports.health }, timeoutSeconds: 5 };
  return {
    name: "operator",
    image,
    ports: [
      { name: "http", containerPort: ports.api },
      { name: "metrics", containerPort: ports.metrics },
    ],
    // Migrations run before it listens, and must not be killed for being slow.
    startupProbe: { ...live, periodSeconds: 2, failureThreshold: Math.ceil(rolloutTimeoutSec / 2) },
    livenessProbe: live,
    readinessProbe: { httpGet: { path: OPERATOR_PROBES.ready, port: ports.health }, timeoutSeconds: 5 },
    // No CPU limit: throttling the proxy would slow every function.
    resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: { memory: "1Gi" } },
  };
}

/**
 * The process that is both the controller and the API.
 * @example
 * const operator = new Operator("operator", { host: "sless.example.com", database, registry, storage, rbac, crds });
 */
export class Operator extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Operator`. */
  static override readonly isInstance = typeTest<Operator>("sless:platform:Operator");

  /** Absent when every credential is in an existing Secret. */
  readonly secret?: k8s.core.v1.Secret;
  /** The Deployment `sless-operator`. */
  readonly deployment: k8s.apps.v1.Deployment;
  /** The Service `sless-operator`. */
  readonly service: k8s.core.v1.Service;
  /** The image that the arguments name, or the default. An adopted operator may run another. */
  readonly image: string;
  /** The API's port, on the Service and on the container. An adopted Service keeps its own. */
  readonly port: number;
  /** @internal */
  readonly servicePort: Promise<number>;
  /** The API's address inside the cluster. */
  readonly internalUrl: string;

  constructor(name: string, args: OperatorArgs, opts?: pulumi.ComponentResourceOptions) {
    const options = check(`Operator "${name}"`, schema, args);
    super("Operator", name, opts);

    const { registry, storage, rbac, crds, variableNames: names } = options;
    const ports = portsOf(options.ports);
    this.image = options.image ?? OPERATOR_IMAGE;
    this.port = ports.api;
    this.internalUrl = `http://${OPERATOR}.${NAMESPACE}.svc:${this.port}`;
    const faults = operatorFaults(this.image);
    if (faults.length > 0) void pulumi.log.warn(listFaults(this.image, faults), this);

    // An adopted operator keeps its image, unless the program names one.
    const { adopt } = this.installation;
    if (!options.allowDowngrade && (options.image || !adopt)) {
      void this.installation.inspect(this, (cluster) => refuseDowngrade(cluster, this.image));
    }

    const workload = createWorkload(
      name,
      {
        objectName: OPERATOR,
        options,
        container: containerOf(this.image, ports, options.rolloutTimeoutSec),
        port: this.port,
        settings: {
          [names.host]: options.host,
          [names.apiPort]: String(this.port),
          [names.registryHost]: registry.host,
          [names.registrySecret]: REGISTRY_SECRET,
          [names.storageEndpoint]: storage.endpoint,
          [names.storageBucket]: storage.bucketName,
          [names.storageTls]: "true",
        },
        credentials: {
          [names.database]: options.database,
          [names.storageAccessKey]: storage.keys.accessKey,
          [names.storageSecretKey]: storage.keys.secretKey,
        },
        given: { image: options.image, ports: { ...options.ports, main: options.ports.api } },
        defaulted: [names.registrySecret, names.storageTls, ...(options.ports.api ? [] : [names.apiPort])],
        databaseVariable: names.database,
        registry,
        serviceAccountName: OPERATOR,
        dependsOn: [rbac, crds].filter((part) => part !== undefined),
      },
      this,
    );
    this.secret = workload.secret;
    this.deployment = workload.deployment;
    this.service = workload.service;
    this.servicePort = workload.servicePort;
    if (options.metrics)
      createMetrics(name, options.metrics === true ? {} : options.metrics, ports.metrics, this.deployment, this);
    this.registerOutputs();
  }
}

async function refuseDowngrade(cluster: Cluster, image: string): Promise<void> {
  const live = await liveOperator(cluster);
  const running = live && mainContainer(live, "operator").image;
  if (!running || !isDowngrade(running, image)) return;
  throw new Objection(
    `the cluster has ${running}, and ${image} is older. It may not be able to read the database as the newer one has migrated it.`,
    {
      next: "Set operator.image to the newer one. To go back, restore the operator's database, and set operator.allowDowngrade for one `up`.",
    },
  );
}
