import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { after, asPromise } from "../../providers/core/engine";
import { slugify } from "../../providers/core/naming";
import { typeTest } from "../../providers/core/type-test";
import { Service } from "../../providers/sless/service/resource";
import { explain } from "../../src/base/redact";
import { Cluster, Objection } from "../../src/clients/kubernetes/cluster";
import { presumedHttps } from "../../src/clients/kubernetes/routes";
import { workloadNamespace } from "../../src/clients/sless/assumptions";
import { HttpFunction } from "../app/http-function";
import { NAMESPACE } from "../../src/clients/kubernetes/sless";
import { byForm, check, input, label } from "./arguments";
import { FUNCTION_PORT } from "./assumptions";
import { OWNER, type Plan, planDomain, type Wish } from "./domain-plan";
import { plainError } from "./installation";
import { FOR_NO_POD } from "./isolation";
import { limits, type Limits } from "./limits";
import { labels } from "./objects";
import { isMocked, settingsOf } from "./provider";
import { httpRouteOf, ingressOf } from "./routes";
import { Routing } from "./routing";
import {
  claimHost,
  issuerAnnotations,
  publicHost,
  type RoutingOptions,
  routingOptions,
  settingsOfRoutes,
} from "./routing-options";
import { isolatedByProgram } from "./tenant-limits";

/** A function that another stack has deployed, as its URL names it: `…/fn/NAMESPACE/NAME`. */
export interface FunctionAddress {
  /** The tenant's namespace. */
  namespace: pulumi.Input<string>;
  /** The function's or the service's name on the platform. */
  name: pulumi.Input<string>;
}

/** What a `Domain` takes. Its limits are those of `routing` by default, if that is a platform's. */
export interface DomainArgs extends Limits {
  /** The host, such as `shop.example.com`. Point its DNS name at your ingress. */
  host: pulumi.Input<string>;
  /** What answers there. */
  function: HttpFunction | Service | FunctionAddress;
  /**
   * `platform.routing`, or the same options as the platform was given. A `tlsSecret` or an `issuer` must be in the
   * namespace of the function's pods, `sless-fn-NAMESPACE`.
   */
  routing: Routing | RoutingOptions;
}

const address = z.strictObject({ namespace: input("function.namespace", label), name: input("function.name", label) });

const fromUrl = z.custom<{ url: pulumi.Output<string> }>().transform(({ url }) => {
  const parts = url.apply((known) => known.split("/").slice(-2));
  return { namespace: parts[0]!, name: parts[1]! };
});

const schema = z.strictObject({
  ...limits,
  host: publicHost,
  function: byForm<FunctionAddress>((value) => {
    if (HttpFunction.isInstance(value) || Service.isInstance(value)) return fromUrl;
    return pulumi.Resource.isInstance(value)
      ? z.never("must be an HttpFunction, a sless.Service, or { namespace, name }")
      : address;
  }),
  routing: routingOptions,
});

/**
 * A host of a function's own. Calls go from the ingress straight to its pods, so the app has no prefix, its redirects and
 * cookies are its own, and streams and WebSockets pass. A private function still asks for its token. A host that another
 * route holds is refused. It needs access to the cluster.
 * @example
 * const web = new HttpFunction("web", { sourceDir: "./web", env: { FUNCTION_URL: "https://shop.example.com" } });
 * new Domain("shop", { host: "shop.example.com", function: web, routing: { clusterIssuer: "letsencrypt" } });
 */
export class Domain extends pulumi.ComponentResource {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Domain`. */
  static override readonly isInstance = typeTest<Domain>("sless:platform:Domain");

  /** The Ingress or HTTPRoute. */
  readonly route: k8s.networking.v1.Ingress | k8s.apiextensions.CustomResource;
  /** What lets the ingress reach the function's pods, where its tenant is isolated. */
  readonly policy: k8s.networking.v1.NetworkPolicy;
  /** `https://` and the host. Whatever uses it waits until the route is accepted. */
  readonly url: pulumi.Output<string>;

  constructor(name: string, args: DomainArgs, opts?: pulumi.ComponentResourceOptions) {
    const title = `Domain "${name}"`;
    const ofPlatform = Routing.isInstance(args?.routing) ? args.routing.forDomains : undefined;
    const given = check(title, schema, {
      ...ofPlatform?.limits,
      ...args,
      ...(ofPlatform && { routing: ofPlatform.options }),
    });
    super("sless:platform:Domain", name, {}, opts);

    const { gateway } = given.routing;
    const routing = { ...given.routing, gateway: gateway && { namespace: NAMESPACE, ...gateway } };
    const stack = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
    const [host, service] = [pulumi.output(given.host), pulumi.output(given.function)];
    const namespace = service.namespace.apply(workloadNamespace);
    const programs = isolatedByProgram.current;
    const claim = claimHost(title);
    // As a promise, since an Output of this URN would have each child wait for the other.
    const urn = asPromise(this.urn);
    const plan = pulumi.all([host, namespace, service.name, urn]).apply(([host, namespace, name]) => {
      claim(host);
      const [isIsolated, isPreview] = [programs.get(namespace), pulumi.runtime.isDryRun()];
      return this.plan(title, { host, service: { namespace, name }, routing, stack, isIsolated, isPreview });
    });

    // Pulumi adds a random ending, so that a renamed Domain is made beside the old one, and then takes its place.
    const childName = `${slugify(name, { separator: "-", fallback: "site" })}-domain`;
    const metadata = { namespace, labels };
    this.policy = new k8s.networking.v1.NetworkPolicy(childName, { metadata, spec: plan.policy }, { parent: this });

    const hasIssuer = (routing.issuer ?? routing.clusterIssuer) !== undefined;
    const settings = {
      ...settingsOfRoutes({ ...given, ...routing }),
      // The platform's own Secret is for the platform's host.
      tlsSecret: hasIssuer ? pulumi.interpolate`${host}-tls` : routing.tlsSecret,
      parentRefs: plan.apply(
        ({ parentRefs }) =>
          parentRefs ?? (routing.externalTls ? [routing.gateway!] : gateway ? presumedHttps(routing.gateway!) : []),
      ),
    };
    const annotations = { ...issuerAnnotations(routing), ...routing.annotations, [OWNER]: stack };
    const route = { metadata, path: "/", serviceName: service.name, port: FUNCTION_PORT, annotations };
    const options = { parent: this, dependsOn: this.policy };
    this.route = gateway
      ? new k8s.apiextensions.CustomResource(childName, httpRouteOf(route, settings), options)
      : new k8s.networking.v1.Ingress(childName, ingressOf(route, settings), options);
    this.url = after([this.route], pulumi.interpolate`https://${host}`);
    this.registerOutputs({ url: this.url });
  }

  private async plan(title: string, wish: Wish): Promise<Plan> {
    const unseen = { policy: FOR_NO_POD };
    if (isMocked()) return unseen;
    try {
      const settings = await settingsOf(this.getProvider("kubernetes:core/v1:Namespace"));
      return settings.renderYamlToDirectory ? unseen : await planDomain(await Cluster.connect(settings), wish);
    } catch (error) {
      if (error instanceof Objection || !wish.isPreview) throw plainError(`${title} wrote nothing: ${explain(error)}`);
      void pulumi.log.warn(`This preview is unverified, and \`up\` looks again: ${explain(error)}`, this);
      return unseen;
    }
  }
}
