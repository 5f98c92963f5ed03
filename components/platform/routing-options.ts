// The options that the platform's routes and a `Domain` share.
import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { PerProgram } from "../../providers/core/registry";
import { httpsHost, input, label, objectName, rule } from "./arguments";
import { plainError } from "./installation";
import { network } from "./isolation";
import { routeTimeoutSec, type Limits } from "./limits";
import { NGINX, type RouteSettings } from "./routes";

/** How calls reach the operator: an Ingress with its certificate, or a Gateway. */
export interface RoutingOptions {
  /** The Secret in `sless` that holds the certificate, or that the issuer writes it to. */
  tlsSecret?: string;
  /** A cert-manager Issuer in `sless`. */
  issuer?: string;
  /** A cert-manager ClusterIssuer. */
  clusterIssuer?: string;
  /**
   * In place of those: a load balancer, or the controller's default certificate, provides TLS. The Ingress then does not
   * redirect to HTTPS, which would loop behind a proxy that ends TLS.
   */
  externalTls?: boolean;
  /**
   * Warning: the timeouts are ingress-nginx's annotations, which other controllers may ignore.
   * @default "nginx"
   */
  ingressClass?: string;
  /** Makes HTTPRoutes on this Gateway, whose listener provides TLS, in place of Ingresses. */
  gateway?: {
    /** The Gateway's name. */
    name: string;
    /**
     * The Gateway's namespace.
     * @default "sless"
     */
    namespace?: string;
    /**
     * One of its HTTPS listeners. A plain one is refused, unless `externalTls` is set.
     * @default all of its HTTPS listeners
     */
    sectionName?: string;
  };
  /**
   * How long the routes wait for an answer. It must exceed the operator's own wait: 5 s past `maxFunctionTimeoutSec`,
   * and at least 35 s.
   * @default maxFunctionTimeoutSec + 30, and at least 60
   */
  timeoutSec?: number;
  /** Keeps `/v1`, by which tenants deploy, from the public. `/fn` stays open to all. Not with `adopt`. */
  api?: {
    /** The networks that may call it, such as `10.0.0.0/8`. Only on an Ingress, whose controller must see callers' addresses. */
    allow?: string[];
    /** Serves it on this host alone. Tenants set that as `sless:endpoint`, and the public one as `sless:publicEndpoint`. */
    host?: pulumi.Input<string>;
  };
  /**
   * Where the pods run that carry the routes' calls. A `Domain` admits them to its function.
   * @default where pods of ingress-nginx, Traefik or the Gateway are found
   */
  controllerNamespace?: string;
  /** For the operator's route. */
  annotations?: Record<string, string>;
  /** For the console's route, such as those that put a login before it. */
  consoleAnnotations?: Record<string, string>;
  /**
   * Says that something other than `consoleAnnotations`, such as a policy of the Gateway's controller, puts a login
   * before the console. On an Ingress, a console with neither is refused.
   * @default false
   */
  consoleGuardedElsewhere?: boolean;
}

const DERIVED = ["proxy-read-timeout", "proxy-send-timeout", "proxy-body-size"].map((key) => `${NGINX}/${key}`);
const TLS_CHOICES = ["tlsSecret", "issuer", "clusterIssuer"] as const;

/** @internal */
export const publicHost = input(
  "host",
  httpsHost("tokens are sent to it").refine(
    (host) => /^([a-z0-9-]+\.)*[a-z][a-z0-9-]*$/.test(host),
    "must be a DNS name: a route takes no port, IP address or wildcard here",
  ),
);

const annotations = z
  .record(
    z
      .string()
      .refine((key) => !DERIVED.includes(key), "follows from maxFunctionTimeoutSec, timeoutSec and maxUploadMb"),
    z.string(),
  )
  .optional();

const hasCertificate = (args: RoutingOptions): boolean => TLS_CHOICES.some((key) => args[key] !== undefined);

/** @internal */
export const routingOptions = z
  .strictObject({
    tlsSecret: objectName.optional(),
    issuer: objectName.optional(),
    clusterIssuer: objectName.optional(),
    externalTls: z.boolean().optional(),
    ingressClass: objectName.optional(),
    gateway: z
      .strictObject({ name: objectName, namespace: label.optional(), sectionName: objectName.optional() })
      .optional(),
    api: z
      .strictObject({ allow: z.array(network).min(1, "is empty").optional(), host: publicHost.optional() })
      .refine(({ allow, host }) => allow ?? host, "needs allow or host")
      .optional(),
    controllerNamespace: label.optional(),
    timeoutSec: z.int().max(86_400).optional(),
    annotations,
    consoleAnnotations: annotations,
    consoleGuardedElsewhere: z.boolean().optional(),
  })
  .check(
    rule("tlsSecret", "is required, or else issuer, clusterIssuer, externalTls or gateway", (args) => {
      return args.gateway || args.externalTls || hasCertificate(args);
    }),
    rule(
      "api.allow",
      "needs an Ingress: Gateway API has no list of addresses. Set api.host, and a policy of your controller on its route.",
      (args) => !(args.gateway && args.api?.allow),
    ),
    rule("issuer", "contradicts clusterIssuer", (args) => !(args.issuer && args.clusterIssuer)),
    rule("externalTls", "contradicts tlsSecret, issuer and clusterIssuer", (args) => {
      return !(args.externalTls && hasCertificate(args));
    }),
    rule(
      "annotations",
      "restrict who may call, but a Gateway ignores them and would admit everyone. Use a policy of its controller, and remove them.",
      (args) => !(args.gateway && restrictsCallers(args.annotations)),
    ),
    ...[...TLS_CHOICES, "ingressClass" as const].map((key) =>
      rule<RoutingOptions>(key, "is for an Ingress, and contradicts gateway", (args) => !(args.gateway && args[key])),
    ),
  );

/** Whether they ask an Ingress's controller for a login or a list of addresses. */
function restrictsCallers(annotations?: object): boolean {
  const guards = /auth-(url|secret|tls-secret|type)$|(white|allow)list-source-range$|router\.middlewares$/;
  return Object.keys(annotations ?? {}).some((key) => guards.test(key));
}

/** @internal */
export const forIngress = (annotations: object = {}): string[] =>
  Object.keys(annotations).filter((key) => /ingress|auth/i.test(key));

/**
 * `routingOf` gives the routing options if there is a console.
 * @internal
 */
export const consoleKeepsLogin = <T>(
  path: string[],
  routingOf: (args: T) => RoutingOptions | undefined,
): z.core.$ZodCheck<T> =>
  rule<T>(
    [...path, "consoleAnnotations"].join("."),
    "must put a login before the console, which shows every function's source. A Gateway ignores them, and would " +
      "leave the console open. If a login is there by other means, set consoleGuardedElsewhere.",
    (args) => {
      const routing = routingOf(args);
      if (!routing || routing.consoleGuardedElsewhere) return true;
      // A Gateway's own policies cannot be seen from here.
      if (routing.gateway) return forIngress(routing.consoleAnnotations ?? {}).length === 0;
      return restrictsCallers(routing.consoleAnnotations);
    },
  );

/** @internal */
export function settingsOfRoutes(
  given: RoutingOptions & Required<Limits> & Pick<RouteSettings, "host">,
): RouteSettings {
  return {
    ...given,
    hasCertificate: hasCertificate(given),
    timeoutSec: given.timeoutSec ?? routeTimeoutSec(given.maxFunctionTimeoutSec),
  };
}

/** @internal */
export const issuerAnnotations = ({ issuer, clusterIssuer }: RoutingOptions): Record<string, string | undefined> => ({
  "cert-manager.io/issuer": issuer,
  "cert-manager.io/cluster-issuer": clusterIssuer,
});

const hosts = new PerProgram<string, string>();

/**
 * The cluster shows a route only once it is made. Returns what refuses a host that this program gives to another.
 * @internal
 */
export function claimHost(title: string): (host: string) => void {
  const claimed = hosts.current;
  return (host) => {
    const other = claimed.get(host) ?? title;
    if (other !== title) throw plainError(`${title} wrote nothing: the host ${host} is held by ${other}.`);
    claimed.set(host, title);
  };
}
