// The operator's metrics, on a Service of their own, so that no route leads to them.
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { operatorLabels } from "../../src/clients/kubernetes/operator";
import { OPERATOR, podLabelsOf } from "../../src/clients/kubernetes/sless";
import { METRICS_PATH } from "./assumptions";
import { inNamespace, labels } from "./objects";
import type { Part } from "./part";

/** How Prometheus gets the operator's metrics. That the image serves any is an assumption. */
export interface MetricsOptions {
  /**
   * Also makes a ServiceMonitor, for the Prometheus Operator.
   * @default false
   */
  serviceMonitor?: boolean;
  /** For the ServiceMonitor, such as those by which your Prometheus selects it. */
  labels?: Record<string, string>;
}

/** @internal */
export const metricsOptions = z.union(
  [
    z.boolean(),
    z.strictObject({ serviceMonitor: z.boolean().optional(), labels: z.record(z.string(), z.string()).optional() }),
  ],
  "must be true, or { serviceMonitor, labels }",
);

const METRICS = `${OPERATOR}-metrics`;

/** @internal */
export function createMetrics(
  name: string,
  options: MetricsOptions,
  port: number,
  deployment: pulumi.Resource,
  parent: Part,
): void {
  const own = { ...labels, ...podLabelsOf(METRICS) };
  const selector = parent.installation.inspect(parent, operatorLabels).then((live) => live ?? podLabelsOf(OPERATOR));
  const service = parent.declare(
    k8s.core.v1.Service,
    `${name}-metrics`,
    { metadata: { ...inNamespace(METRICS), labels: own }, spec: { selector, ports: [{ name: "metrics", port }] } },
    { dependsOn: deployment },
  );
  if (!options.serviceMonitor) return;
  const monitor = {
    apiVersion: "monitoring.coreos.com/v1",
    kind: "ServiceMonitor",
    metadata: { ...inNamespace(OPERATOR), labels: { ...options.labels, ...labels } },
    spec: { selector: { matchLabels: own }, endpoints: [{ port: "metrics", path: METRICS_PATH }] },
  };
  parent.declare(k8s.apiextensions.CustomResource, `${name}-metrics`, monitor, { dependsOn: service });
}
