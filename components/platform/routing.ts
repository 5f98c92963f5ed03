import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { typeTest } from "../../providers/core/type-test";
import { check, httpsHost, input, label, objectName, port, rule } from "./arguments";
import { limits, outlastsFunctions, routeTimeoutSec, type Limits } from "./limits";
import { after, CONSOLE_ROUTE, OPERATOR } from "./objects";
import { Part } from "./part";
import { httpRouteOf, ingressEdits, ingressOf, NGINX, type Ingress, type Route } from "./routes";
import { editWith } from "./takeover";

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
    /** Its HTTPS listener. Without it, tokens can also arrive on a plain one. */
    sectionName?: string;
  };
  /**
   * How long the routes wait for an answer. It must exceed the operator's own wait: 5 s past `maxFunctionTimeoutSec`,
   * and at least 35 s.
   * @default maxFunctionTimeoutSec + 30, and at least 60
   */
  timeoutSec?: number;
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

/** An `Operator`, a `Console`, or any Service in `sless` with its port. */
interface Backend {
  service: k8s.core.v1.Service;
  /** Its port. */
  port: number;
  /** @internal */
  servicePort?: Promise<number>;
}

/** What `Routing` takes when it is used without `Platform`. */
export interface RoutingArgs extends RoutingOptions, Limits {
  /** The public host of the API and of every function. */
  host: pulumi.Input<string>;
  /** Served under `/`. */
  operator: Backend;
  /** Served under `/funcs`. */
  console?: Backend;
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
    timeoutSec: z.int().max(86_400).optional(),
    annotations,
    consoleAnnotations: annotations,
    consoleGuardedElsewhere: z.boolean().optional(),
  })
  .check(
    rule("tlsSecret", "is required, or else issuer, clusterIssuer, externalTls or gateway", (args) => {
      return args.gateway || args.externalTls || hasCertificate(args);
    }),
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

const forIngress = (annotations: object = {}): string[] =>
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

const backend = z.object({
  service: z.custom<k8s.core.v1.Service>(pulumi.CustomResource.isInstance),
  port,
  servicePort: z.custom<Promise<number>>().optional(),
});
const schema = routingOptions
  .safeExtend({ ...limits, host: publicHost, operator: backend, console: backend.optional() })
  .check(
    outlastsFunctions(["timeoutSec"], (args) => args.timeoutSec),
    consoleKeepsLogin([], (args) => args.console && args),
  );

/**
 * The way in from outside the cluster, with timeouts that outlast the longest function.
 * @example
 * new Routing("public", { host: "sless.example.com", operator, clusterIssuer: "letsencrypt" });
 */
export class Routing extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Routing`. */
  static override readonly isInstance = typeTest<Routing>("sless:platform:Routing");

  /** The operator's Ingress or HTTPRoute. */
  readonly route: k8s.networking.v1.Ingress | k8s.apiextensions.CustomResource;
  /** The console's, if there is a console. */
  readonly consoleRoute?: k8s.networking.v1.Ingress | k8s.apiextensions.CustomResource;
  /** Whatever uses it waits for the route, and so for the operator. */
  readonly endpoint: pulumi.Output<string>;

  constructor(name: string, args: RoutingArgs, opts?: pulumi.ComponentResourceOptions) {
    const given = check(`Routing "${name}"`, schema, args);
    super("Routing", name, opts);

    if (given.gateway) this.warnOfGateway(given);
    const settings = {
      ...given,
      hasCertificate: hasCertificate(given),
      timeoutSec: given.timeoutSec ?? routeTimeoutSec(given.maxFunctionTimeoutSec),
    };
    const create = (name: string, route: Route): Routing["route"] =>
      settings.gateway
        ? this.declare(k8s.apiextensions.CustomResource, name, httpRouteOf(route, settings))
        : this.declare(k8s.networking.v1.Ingress, name, ingressOf(route, settings), {
            takeover: editWith((live: Ingress) => ingressEdits(live, route, settings)),
          });

    // On one route only: both share the certificate, and two requests for it would fight over its Secret.
    const issuer = {
      "cert-manager.io/issuer": settings.issuer,
      "cert-manager.io/cluster-issuer": settings.clusterIssuer,
    };
    this.route = create(name, {
      ...settings.operator,
      objectName: OPERATOR,
      path: "/",
      annotations: { ...issuer, ...settings.annotations },
    });
    this.consoleRoute =
      settings.console &&
      create(`${name}-console`, {
        ...settings.console,
        objectName: CONSOLE_ROUTE,
        path: "/funcs",
        annotations: settings.consoleAnnotations,
      });
    this.endpoint = after([this.route, settings.operator.service], pulumi.interpolate`https://${settings.host}`);
    this.registerOutputs({ endpoint: this.endpoint });
  }

  private warnOfGateway({ annotations, console, consoleGuardedElsewhere }: RoutingArgs): void {
    const ignored = forIngress(annotations);
    if (ignored.length > 0) void pulumi.log.warn(`A Gateway ignores these annotations: ${ignored.join(", ")}.`, this);
    if (console && !consoleGuardedElsewhere) {
      const advice = "Put one before it, then set routing.consoleGuardedElsewhere.";
      void pulumi.log.warn(`The console shows every function's source, and its route has no login. ${advice}`, this);
    }
  }
}
