import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { typeTest } from "../../providers/core/type-test";
import { CONSOLE, NAMESPACE, OPERATOR } from "../../src/clients/kubernetes/sless";
import { check, port, rule, text } from "./arguments";
import { CONSOLE_PORT, CONSOLE_VARIABLES } from "./assumptions";
import { credential, type Credential } from "./credentials";
import { CONSOLE_IMAGE, consoleFaults, imageReference, isBefore, listFaults } from "./images";
import { Operator } from "./operator";
import { Part } from "./part";
import { Registry, serverOf } from "./registry";
import { createWorkload } from "./workload";
import { eachVariableOnce, variableNames, workloadOptions, type WorkloadOptions } from "./workload-options";

/** The console's settings. */
export interface ConsoleOptions extends WorkloadOptions {
  /** What the console calls the operator's API with. */
  token: Credential;
  /**
   * v0.2.2 or later, with a fixed tag or a digest.
   * @default "naeel/sless-funcs-service:v0.2.2" on the registry's server
   */
  image?: string;
  /**
   * Where the image listens.
   * @default 8080
   */
  port?: number;
  /**
   * The variables that the image reads, where they differ from ours. Ours are `SLESS_OPERATOR_URL` and `SLESS_TOKEN`.
   */
  variableNames?: Partial<typeof CONSOLE_VARIABLES>;
}

/** What a `Console` takes when it is used without `Platform`. */
export interface ConsoleArgs extends ConsoleOptions {
  /** The operator whose API it shows. */
  operator: Operator;
  /** Where its image is pulled from. */
  registry: Registry;
}

/** @internal */
export const consoleOptions = z
  .strictObject({
    ...workloadOptions,
    token: credential(
      "console.token",
      text.transform((token) => token.replace(/^Bearer\s+/i, "")),
    ),
    image: imageReference
      .superRefine((image, context) => {
        const faults = consoleFaults(image);
        if (faults.length > 0) context.addIssue(`${listFaults(image, faults)}\n    Use v0.2.2 or later.`);
      })
      .optional(),
    port: port.optional(),
    variableNames: variableNames(CONSOLE_VARIABLES),
  })
  .check(eachVariableOnce);

/** @internal */
export const operatorServesConsole = <T>(imageOf: (args: T) => string | undefined): z.core.$ZodCheck<T> =>
  rule<T>("operator.image", "must be v0.1.45 or later for the console, or a service's source answers 404", (args) => {
    return !isBefore(imageOf(args) ?? "", "0.1.45");
  });

const schema = consoleOptions
  .safeExtend({ operator: z.instanceof(Operator), registry: z.instanceof(Registry) })
  .check(operatorServesConsole(({ operator }) => operator?.image));

/**
 * The web console. Warning: it shows every function's source, and is not known to have a login of its own.
 * @example
 * new Console("console", { operator, registry, token: config.requireSecret("token") });
 */
export class Console extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Console`. */
  static override readonly isInstance = typeTest<Console>("sless:platform:Console");

  /** Absent when every credential is in an existing Secret. */
  readonly secret?: k8s.core.v1.Secret;
  /** The Deployment `sless-funcs-service`. */
  readonly deployment: k8s.apps.v1.Deployment;
  /** The Service `sless-funcs-service`. */
  readonly service: k8s.core.v1.Service;
  /** The port of the Service and of the container. */
  readonly port: number;
  /** @internal */
  readonly servicePort: Promise<number>;

  constructor(name: string, args: ConsoleArgs, opts?: pulumi.ComponentResourceOptions) {
    const options = check(`Console "${name}"`, schema, args);
    super("Console", name, opts);

    const { operator, registry, variableNames: names } = options;
    this.port = options.port ?? CONSOLE_PORT;
    const workload = createWorkload(
      name,
      {
        objectName: CONSOLE,
        options,
        container: {
          name: "funcs",
          image:
            options.image ?? registry.host.apply((host) => [serverOf(host), CONSOLE_IMAGE].filter(Boolean).join("/")),
          ports: [{ name: "http", containerPort: this.port }],
          // No health route of the console is known.
          readinessProbe: { tcpSocket: { port: this.port } },
          livenessProbe: { tcpSocket: { port: this.port }, initialDelaySeconds: 10 },
          resources: { requests: { cpu: "10m", memory: "64Mi" }, limits: { memory: "256Mi" } },
        },
        port: this.port,
        settings: {
          [names.operatorUrl]: pulumi.interpolate`http://${OPERATOR}.${NAMESPACE}.svc:${operator.servicePort}`,
        },
        credentials: { [names.token]: options.token },
        given: { image: options.image, ports: { main: options.port } },
        defaulted: [names.operatorUrl],
        registry,
        dependsOn: [operator],
      },
      this,
    );
    this.secret = workload.secret;
    this.deployment = workload.deployment;
    this.service = workload.service;
    this.servicePort = workload.servicePort;
    this.registerOutputs();
  }
}
