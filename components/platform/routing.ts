import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { after } from "../../providers/core/engine";
import { typeTest } from "../../providers/core/type-test";
import { httpsListeners, presumedHttps } from "../../src/clients/kubernetes/routes";
import { CONSOLE_ROUTE, OPERATOR } from "../../src/clients/kubernetes/sless";
import { check, port } from "./arguments";
import { limits, outlastsFunctions, type Limits } from "./limits";
import { inNamespace } from "./objects";
import { Part } from "./part";
import { httpRouteOf, ingressEdits, ingressOf, NGINX, type Ingress, type Route } from "./routes";
import {
  claimHost,
  consoleKeepsLogin,
  forIngress,
  issuerAnnotations,
  publicHost,
  routingOptions,
  settingsOfRoutes,
  type RoutingOptions,
} from "./routing-options";
import { editWith } from "./takeover";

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

const API_ROUTE = "sless-api";
const ALLOWED = `${NGINX}/whitelist-source-range`;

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
  /** The route of `/v1`, if `api` gives that one of its own. */
  readonly apiRoute?: k8s.networking.v1.Ingress | k8s.apiextensions.CustomResource;
  /** The console's, if there is a console. */
  readonly consoleRoute?: k8s.networking.v1.Ingress | k8s.apiextensions.CustomResource;
  /** Whatever uses it waits for the route, and so for the operator. */
  readonly endpoint: pulumi.Output<string>;
  /** Where functions are called. It differs from `endpoint` only with `api.host`. */
  readonly publicEndpoint: pulumi.Output<string>;
  /** @internal */
  readonly forDomains: { options: RoutingOptions; limits: Limits };

  constructor(name: string, args: RoutingArgs, opts?: pulumi.ComponentResourceOptions) {
    const given = check(`Routing "${name}"`, schema, args);
    super("Routing", name, opts);

    if (given.gateway) this.warnOfGateway(given);
    const { host, operator, console, maxFunctionTimeoutSec, maxUploadMb, ...options } = given;
    const { gateway, api } = options;
    this.forDomains = { options, limits: { maxFunctionTimeoutSec, maxUploadMb } };
    // Two of these may serve one host, as on the way from an Ingress to a Gateway.
    for (const one of [host, api?.host]) if (typeof one === "string") claimHost("the platform")(one);

    const parentRefs =
      gateway && !given.externalTls
        ? this.installation
            .inspect(this, (cluster) => httpsListeners(cluster, gateway))
            .then((found) => found ?? presumedHttps(gateway))
        : [gateway];
    const create = (
      name: string,
      route: Route,
      more?: { host: pulumi.Input<string>; tlsSecret?: string },
    ): Routing["route"] => {
      const settings = { ...settingsOfRoutes(given), parentRefs, ...more };
      return gateway
        ? this.declare(k8s.apiextensions.CustomResource, name, httpRouteOf(route, settings))
        : this.declare(k8s.networking.v1.Ingress, name, ingressOf(route, settings), {
            takeover: editWith((live: Ingress) => ingressEdits(live, route, settings)),
          });
    };
    const to = ({ service, port, servicePort }: Backend, objectName: string, path: string): Route => ({
      metadata: inNamespace(objectName),
      path,
      serviceName: service.metadata.name,
      port: servicePort ?? port,
    });

    // On one route of a host only: all share its certificate, and two requests for that would fight over its Secret.
    const issuer = issuerAnnotations(given);
    const annotations = { ...issuer, ...given.annotations };
    this.route = create(name, { ...to(operator, OPERATOR, api ? "/fn" : "/"), annotations });
    if (api) {
      const hasIssuer = Object.values(issuer).some(Boolean);
      const ofApi = {
        ...(api.host ? annotations : given.annotations),
        ...(api.allow && { [ALLOWED]: api.allow.join() }),
      };
      const elsewhere = api.host ? { host: api.host, ...(hasIssuer && { tlsSecret: `${API_ROUTE}-tls` }) } : undefined;
      this.apiRoute = create(`${name}-api`, { ...to(operator, API_ROUTE, "/v1"), annotations: ofApi }, elsewhere);
    }
    this.consoleRoute =
      console &&
      create(`${name}-console`, { ...to(console, CONSOLE_ROUTE, "/funcs"), annotations: given.consoleAnnotations });

    const ready = [this.route, this.apiRoute ?? [], operator.service].flat();
    this.publicEndpoint = after(ready, pulumi.interpolate`https://${host}`);
    this.endpoint = after(ready, pulumi.interpolate`https://${api?.host ?? host}`);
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
