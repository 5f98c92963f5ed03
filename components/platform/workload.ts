import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { NAMESPACE, podLabelsOf, REGISTRY_SECRET } from "../../src/clients/kubernetes/sless";
import { deploymentTakeover, portOf, serviceTakeover, type ProgramSettings } from "./adopted-workload";
import { isSecretKeyRef, type Credential } from "./credentials";
import { inNamespace, labels } from "./objects";
import type { Part } from "./part";
import type { Registry } from "./registry";
import type { workloadOptions } from "./workload-options";

type Container = k8s.types.input.core.v1.Container;

interface WorkloadSpec {
  objectName: string;
  options: z.output<z.ZodObject<typeof workloadOptions>>;
  container: Container;
  /** The Service's port, which is the container's. */
  port: number;
  settings: Record<string, pulumi.Input<string>>;
  credentials: Record<string, Credential>;
  /** What the program gave of the image and the ports. A takeover changes nothing else of them. */
  given: Pick<ProgramSettings, "image" | "ports">;
  /** The names of the `settings` that hold our defaults, which a takeover does not write. */
  defaulted: string[];
  /** The name of the credential that is the connection string. */
  databaseVariable?: string;
  registry: Registry;
  serviceAccountName?: pulumi.Input<string>;
  dependsOn: pulumi.Resource[];
}

/** @internal */
export interface Workload {
  secret?: k8s.core.v1.Secret;
  deployment: k8s.apps.v1.Deployment;
  service: k8s.core.v1.Service;
  /** An adopted Service keeps its own. */
  servicePort: Promise<number>;
}

/** Pulumi names the Secret, and so replaces it under a new name when a value changes. That rolls the pods. */
function createSecret(
  name: string,
  spec: WorkloadSpec,
  values: Record<string, Credential>,
  parent: Part,
): k8s.core.v1.Secret | undefined {
  const entries = Object.entries({ ...values, "registry-login.sha256": spec.registry.fingerprint }).filter(
    ([, value]) => value !== undefined && !isSecretKeyRef(value),
  );
  if (entries.length === 0) return undefined;
  const stringData = pulumi.secret(Object.fromEntries(entries) as Record<string, pulumi.Input<string>>);
  // The object's name comes from the logical one.
  const logicalName = `${name.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-credentials`.replace(/^-+/, "");
  return parent.declare(
    k8s.core.v1.Secret,
    logicalName,
    { metadata: { namespace: NAMESPACE, labels }, stringData },
    { usedBy: spec.objectName },
  );
}

/** Kubernetes expands `$(NAME)` in a variable's value, and reads `$$` as `$`. */
const literal = (value: pulumi.Input<string>): pulumi.Output<string> =>
  pulumi.output(value).apply((known) => known.split("$").join("$$"));

/** What Kubernetes gives a pod between telling it to stop and killing it. */
const GRACE_SEC = 30;

/** A longer grace period alone would not do: nothing shows that the process finishes its calls once told to stop. */
const lifecycleOf = ({ drainSec }: WorkloadSpec["options"]): object | undefined =>
  drainSec > 0 ? { preStop: { exec: { command: ["sleep", String(drainSec)] } } } : undefined;

const podOptionsOf = (options: WorkloadSpec["options"]): Partial<k8s.types.input.core.v1.PodSpec> => ({
  nodeSelector: Object.keys(options.nodeSelector).length > 0 ? options.nodeSelector : undefined,
  tolerations: options.tolerations.length > 0 ? options.tolerations : undefined,
  priorityClassName: options.priorityClassName,
  terminationGracePeriodSeconds: options.drainSec > 0 ? options.drainSec + GRACE_SEC : undefined,
});

/** Every variable, and the Secret that holds those which are credentials. */
function createVariables(
  name: string,
  spec: WorkloadSpec,
  parent: Part,
): { secret?: k8s.core.v1.Secret; variables: ProgramSettings["variables"] } {
  const settings = { ...spec.settings };
  const credentials = { ...spec.credentials };
  for (const [variable, value] of Object.entries(spec.options.env)) {
    (typeof value === "string" ? settings : credentials)[variable] = value;
  }
  const secret = createSecret(name, spec, credentials, parent);
  const refOf = (key: string, value: Credential): object =>
    isSecretKeyRef(value) ? { name: value.existingSecret, key: value.key } : { name: secret!.metadata.name, key };
  const variables = [
    ...Object.entries(settings).map(([name, source]) => ({ source, entry: { name, value: literal(source) } })),
    ...Object.entries(credentials).map(([name, source]) => ({
      source,
      entry: { name, valueFrom: { secretKeyRef: refOf(name, source) } },
    })),
  ];
  return { secret, variables };
}

function deploymentOf(spec: WorkloadSpec, env: { name: string }[], annotations: object): k8s.apps.v1.DeploymentArgs {
  const { options } = spec;
  const container: Container = {
    ...spec.container,
    resources: options.resources ?? spec.container.resources,
    env,
    lifecycle: lifecycleOf(options),
    securityContext: {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
      readOnlyRootFilesystem: true,
      seccompProfile: { type: "RuntimeDefault" },
      // Not by default: the image's files may be readable by root alone.
      ...(options.runAsUser && { runAsUser: options.runAsUser, runAsNonRoot: true }),
    },
    // Go spills large uploads to /tmp. No other mount, and no workingDir: migrations are read by a relative path.
    volumeMounts: [{ name: "tmp", mountPath: "/tmp" }],
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
  return {
    metadata: inNamespace(spec.objectName),
    spec: {
      replicas: 1,
      // Every call of a function passes through the operator, so the old pod serves until the new one is ready.
      strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
      progressDeadlineSeconds: options.rolloutTimeoutSec,
      selector: { matchLabels: podLabelsOf(spec.objectName) },
      template: {
        metadata: {
          labels: { ...labels, ...podLabelsOf(spec.objectName) },
          annotations: Object.keys(annotations).length > 0 ? { ...annotations } : undefined,
        },
        spec: {
          ...podOptionsOf(options),
          serviceAccountName: spec.serviceAccountName,
          automountServiceAccountToken: spec.serviceAccountName !== undefined,
          // Or the Services here would add variables such as SLESS_OPERATOR_PORT=tcp://...
          enableServiceLinks: false,
          imagePullSecrets: [...new Set([REGISTRY_SECRET, ...options.pullSecrets])].map((name) => ({ name })),
          containers: [container],
          volumes: [{ name: "tmp", emptyDir: {} }],
        },
      },
    },
  };
}

/**
 * One pod, its credentials and its Service. Pulumi waits until the new pod is ready.
 * @internal
 */
export function createWorkload(name: string, spec: WorkloadSpec, parent: Part): Workload {
  const { options, objectName, port } = spec;
  const { secret, variables } = createVariables(name, spec, parent);
  // Rolls the pods even when no variable comes from the Secret.
  const podAnnotations = {
    ...options.podAnnotations,
    ...(secret && { "pulumi-sless/credentials": secret.metadata.name }),
  };
  const stated: ProgramSettings = {
    ...spec.given,
    containerName: spec.container.name as string,
    variables: variables.filter(({ entry }) => !spec.defaulted.includes(entry.name)),
    databaseVariable: spec.databaseVariable,
    pullSecrets: options.pullSecrets,
    resources: options.resources,
    runAsUser: options.runAsUser,
    lifecycle: lifecycleOf(options),
    pod: { ...podOptionsOf(options) },
    podAnnotations,
  };

  const timeout = `${options.rolloutTimeoutSec}s`;
  const deployment = parent.declare(
    k8s.apps.v1.Deployment,
    name,
    deploymentOf(
      spec,
      variables.map(({ entry }) => entry),
      podAnnotations,
    ),
    {
      dependsOn: [spec.registry, ...spec.dependsOn],
      customTimeouts: { create: timeout, update: timeout, delete: `${options.drainSec + 600}s` },
      takeover: deploymentTakeover(stated),
    },
  );

  const selector = podLabelsOf(spec.objectName);
  const service = parent.declare(
    k8s.core.v1.Service,
    name,
    { metadata: inNamespace(objectName), spec: { selector, ports: [{ name: "http", port, targetPort: "http" }] } },
    { dependsOn: deployment, takeover: serviceTakeover(stated, { name: objectName, selector, port }) },
  );
  const servicePort = parent.installation
    .whenAdopted<k8s.types.output.core.v1.Service>("Service", objectName)
    .then((live) => (live ? portOf(live) : port));
  return { secret, deployment, service, servicePort };
}
