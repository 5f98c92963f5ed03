// One route to a Service, as an Ingress or as an HTTPRoute.
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { entriesAt, resolve, type Edit } from "./edits";
import { bodySizeMb } from "./limits";

export const NGINX = "nginx.ingress.kubernetes.io";
const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

export type Ingress = k8s.types.output.networking.v1.Ingress;
type IngressRule = k8s.types.input.networking.v1.IngressRule;

export interface Route {
  metadata: k8s.types.input.meta.v1.ObjectMeta;
  path: string;
  serviceName: pulumi.Input<string>;
  port: pulumi.Input<number>;
  annotations?: Record<string, string | undefined>;
}

export interface RouteSettings {
  host: pulumi.Input<string>;
  timeoutSec: number;
  maxUploadMb: number;
  hasCertificate: boolean;
  tlsSecret?: pulumi.Input<string>;
  externalTls?: boolean;
  ingressClass?: string;
  /** A Gateway's listeners. */
  parentRefs?: pulumi.Input<unknown[]>;
}

function annotationsOf(route: Route, { timeoutSec, maxUploadMb, externalTls }: RouteSettings): Record<string, string> {
  // A proxy that ends TLS passes every call on in clear, so a redirect to HTTPS would send it round for ever.
  const redirect = String(!externalTls);
  return {
    [`${NGINX}/proxy-read-timeout`]: String(timeoutSec),
    [`${NGINX}/proxy-send-timeout`]: String(timeoutSec),
    [`${NGINX}/proxy-body-size`]: `${bodySizeMb(maxUploadMb)}m`,
    [`${NGINX}/ssl-redirect`]: redirect,
    [`${NGINX}/force-ssl-redirect`]: redirect,
    ...route.annotations,
  };
}

function ruleOf({ path, serviceName, port }: Route, host: pulumi.Input<string>): IngressRule {
  const backend = { service: { name: serviceName, port: { number: port } } };
  return { host, http: { paths: [{ path, pathType: "Prefix", backend }] } };
}

const tlsOf = ({ host, tlsSecret }: RouteSettings): object => ({ hosts: [host], secretName: tlsSecret ?? "sless-tls" });

export function ingressOf(route: Route, settings: RouteSettings): k8s.networking.v1.IngressArgs {
  return {
    metadata: { ...route.metadata, annotations: annotationsOf(route, settings) },
    spec: {
      ingressClassName: settings.ingressClass ?? "nginx",
      tls: settings.hasCertificate ? [tlsOf(settings)] : undefined,
      rules: [ruleOf(route, settings.host)],
    },
  };
}

/** An adopted Ingress keeps its hosts, paths, class and certificate, and gains ours where it lacks them. */
export async function ingressEdits(live: Ingress, route: Route, settings: RouteSettings): Promise<Edit[]> {
  const annotations = ["metadata", "annotations"];
  const edits = entriesAt(annotations, annotationsOf(route, settings));
  // The server refuses a class in both places.
  const classAt = live.metadata.annotations?.[CLASS_ANNOTATION]
    ? [...annotations, CLASS_ANNOTATION]
    : ["spec", "ingressClassName"];
  edits.push({ path: classAt, value: settings.ingressClass });

  const { value: host } = await resolve(settings.host);
  const { rules = [], tls = [] } = live.spec;
  if (!rules.some((rule) => rule.host === host && rule.http?.paths.length)) {
    edits.push({ path: ["spec", "rules", rules.length], value: ruleOf(route, settings.host) });
  }
  const covering = tls.findIndex(({ hosts }) =>
    hosts?.some((name) => name === host || name === host?.replace(/^[^.]+/, "*")),
  );
  if (covering >= 0) edits.push({ path: ["spec", "tls", covering, "secretName"], value: settings.tlsSecret });
  else if (settings.hasCertificate) edits.push({ path: ["spec", "tls", tls.length], value: tlsOf(settings) });
  return edits.filter(({ value }) => value !== undefined);
}

/** A condition stays on a route after a change, until the controller has looked again. Only its generation shows which. */
// The plugin's parser refuses a space before `&&`.
const ACCEPTED =
  'jsonpath={.status.parents[*].conditions[?(@.type=="Accepted"&&@.status=="True"&&' +
  "@.observedGeneration==$.metadata.generation)].status}=True";

export function httpRouteOf(route: Route, settings: RouteSettings): k8s.apiextensions.CustomResourceArgs {
  const timeout = `${settings.timeoutSec}s`;
  return {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "HTTPRoute",
    metadata: {
      ...route.metadata,
      annotations: { "pulumi.com/waitFor": ACCEPTED, ...route.annotations },
    },
    spec: {
      parentRefs: settings.parentRefs,
      hostnames: [settings.host],
      rules: [
        {
          matches: [{ path: { type: "PathPrefix", value: route.path } }],
          backendRefs: [{ name: route.serviceName, port: route.port }],
          timeouts: { request: timeout, backendRequest: timeout },
        },
      ],
    },
  };
}
