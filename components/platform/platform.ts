import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { after } from "../../providers/core/engine";
import { typeTest } from "../../providers/core/type-test";
import { resolveSettings } from "../../src/base/settings";
import { NAMESPACE, OPERATOR } from "../../src/clients/kubernetes/sless";
import { createAction } from "./action";
import { check, rule } from "./arguments";
import { Console, consoleOptions, operatorServesConsole, type ConsoleOptions } from "./console";
import { Crds, runtimes, type CrdsArgs } from "./crds";
import { database } from "./credentials";
import { isolation, POD_SECURITY } from "./isolation";
import { limits, outlastsFunctions, type Limits } from "./limits";
import { labels, NAMESPACE_TIMEOUTS, onDelete, type OnDelete } from "./objects";
import { Operator, operatorOptions, type OperatorArgs, type OperatorOptions } from "./operator";
import { Part } from "./part";
import { quota } from "./quota";
import { extraRules, Rbac, type RbacArgs } from "./rbac";
import { Registry, registrySchema, type RegistryArgs } from "./registry";
import { Routing } from "./routing";
import { consoleKeepsLogin, publicHost, routingOptions, type RoutingOptions } from "./routing-options";
import { Storage, storageSchema, type StorageArgs } from "./storage";
import { keepAsItIs } from "./takeover";
import { Tenant, tenant, tenants, type TenantArgs } from "./tenant";

/** What a `Platform` takes. */
export interface PlatformArgs
  extends Pick<OperatorArgs, "host" | "database">, Pick<CrdsArgs, "runtimes">, Limits, RbacArgs {
  /** Where builds push their images, and the login for it. */
  registry: RegistryArgs;
  /** The bucket for uploaded code, and the keys to it. */
  storage: StorageArgs;
  /** How calls reach the operator: an Ingress with its certificate, or a Gateway. */
  routing: RoutingOptions;
  /** The operator's image, ports, variables and pod. */
  operator?: OperatorOptions;
  /** Turns the console on. It shows every function's source, so `routing` must put a login before it. */
  console?: ConsoleOptions;
  /**
   * Takes over an installation that is already in the cluster, changing only what the program sets, and never a CRD.
   * The preview lists the changes, and a destroy keeps what was taken over. Once used, it must stay on.
   * @default false
   */
  adopt?: boolean;
  /** The tenants, each as its namespace or with more settings. */
  tenants?: (string | TenantArgs)[];
  /** For each tenant. A tenant's own `quota` goes over this, limit by limit. */
  quota?: TenantArgs["quota"];
  /**
   * For each tenant that has no `isolation` of its own.
   * @default true, unless the installation is adopted
   */
  isolation?: TenantArgs["isolation"];
  /**
   * Lets a destroy remove the operator while tenants have functions, which then all go offline.
   * @default false
   */
  destroyWithFunctions?: boolean;
  /**
   * False if the cluster has upstream's own.
   * @default true
   */
  installCrds?: boolean;
  /**
   * False if `sless` already exists, as it does when you keep Secrets there. Warning: the namespace that this makes is
   * deleted with all in it, by a destroy or by turning this off.
   * @default true
   */
  createNamespace?: boolean;
  /**
   * For the CRDs, the tenants' namespaces and a bucket made here. Warning: `delete` removes the functions in those namespaces.
   * @default "retain"
   */
  onDelete?: OnDelete;
}

/** The arguments that put a sless resource or a function component in a tenant's namespace. */
export interface TenantTarget {
  /** The platform's URL. */
  endpoint: pulumi.Output<string>;
  /** The tenant's namespace. */
  namespace: pulumi.Output<string>;
}

/** @internal */
export const platformSchema = z
  .strictObject({
    host: publicHost,
    database,
    registry: registrySchema,
    storage: storageSchema,
    routing: routingOptions.prefault({}),
    operator: operatorOptions.prefault({}),
    console: consoleOptions.optional(),
    tenants,
    quota,
    isolation,
    destroyWithFunctions: z.boolean().default(false),
    extraRules,
    ...limits,
    runtimes,
    adopt: z.boolean().default(false),
    installCrds: z.boolean().default(true),
    createNamespace: z.boolean().default(true),
    onDelete,
  })
  .check(
    outlastsFunctions(["routing", "timeoutSec"], (args) => args.routing?.timeoutSec),
    rule("runtimes", "needs installCrds: the CRDs are what limits them", (args) => !args.runtimes || args.installCrds),
    rule(
      "routing.api",
      "cannot go with adopt: an adopted Ingress keeps its paths, and so would still lead to /v1",
      (args) => !(args.adopt && args.routing?.api),
    ),
    consoleKeepsLogin(["routing"], (args) => args.console && args.routing),
    operatorServesConsole((args) => args.console && args.operator?.image),
  );

// Builds run here as root, which a cluster-wide default of `restricted` would refuse.
const namespaceMetadata = { name: NAMESPACE, labels: { ...labels, [POD_SECURITY]: "baseline" } };

/**
 * A whole sless installation. A cluster has room for one.
 * @example
 * const config = new pulumi.Config();
 * const platform = new Platform("sless", {
 *   host: "sless.example.com",
 *   database: config.requireSecret("database"),
 *   registry: { host: "registry.example.com/team", username: "robot", password: config.requireSecret("password") },
 *   storage: {
 *     endpoint: "s3.example.com",
 *     bucket: "sless-code",
 *     accessKey: config.requireSecret("accessKey"),
 *     secretKey: config.requireSecret("secretKey"),
 *   },
 *   routing: { clusterIssuer: "letsencrypt" },
 *   tenants: ["shop"],
 * });
 * export const endpoint = platform.endpoint;
 */
export class Platform extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Platform`. */
  static override readonly isInstance = typeTest<Platform>("sless:platform:Platform");

  /** The namespace `sless`. Absent if `createNamespace` is false. */
  readonly namespace?: k8s.core.v1.Namespace;
  /** Absent if `installCrds` is false. */
  readonly crds?: Crds;
  /** The operator's account and rights. */
  readonly rbac: Rbac;
  /** The registry and its pull secret. */
  readonly registry: Registry;
  /** The bucket for uploaded code. */
  readonly storage: Storage;
  /** The controller and API. */
  readonly operator: Operator;
  /** Absent unless `console` is given. */
  readonly console?: Console;
  /** The Ingresses or HTTPRoutes. */
  readonly routing: Routing;
  /** What tenants set as `sless:endpoint`. */
  readonly endpoint: pulumi.Output<string>;

  private readonly byNamespace = new Map<string, Tenant>();
  private readonly logicalName: string;
  private readonly forTenants: Pick<TenantArgs, "onDelete" | "quota" | "isolation">;
  private readonly deletedTenants: string[] = [];
  private readonly hasApiHost: boolean;
  private readonly guard?: pulumi.Resource;

  constructor(name: string, args: PlatformArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = check(`Platform "${name}"`, platformSchema, args);
    super("Platform", name, opts, settings.adopt);

    const { host, database, onDelete, maxFunctionTimeoutSec, maxUploadMb } = settings;
    this.logicalName = name;
    this.forTenants = { onDelete, quota: settings.quota, isolation: settings.isolation };
    this.hasApiHost = settings.routing.api?.host !== undefined;

    const child = { parent: this };
    if (settings.createNamespace)
      this.namespace = this.declare(
        k8s.core.v1.Namespace,
        name,
        { metadata: namespaceMetadata },
        { takeover: keepAsItIs, customTimeouts: NAMESPACE_TIMEOUTS },
      );
    const inNamespace = { ...child, dependsOn: this.namespace };

    if (settings.installCrds) this.crds = new Crds(name, { onDelete, runtimes: settings.runtimes }, child);
    this.rbac = new Rbac(name, { extraRules: settings.extraRules }, inNamespace);
    this.registry = new Registry(name, settings.registry, inNamespace);
    this.storage = new Storage(name, { ...settings.storage, onDelete: settings.storage.onDelete ?? onDelete }, child);

    const { crds, rbac, registry, storage } = this;
    const needs = { host, database, crds, rbac, registry, storage };
    const operator = new Operator(`${name}-operator`, { ...settings.operator, ...needs }, inNamespace);
    this.operator = operator;
    this.console =
      settings.console && new Console(`${name}-console`, { ...settings.console, operator, registry }, inNamespace);
    this.routing = new Routing(
      name,
      { ...settings.routing, host, maxFunctionTimeoutSec, maxUploadMb, operator, console: this.console },
      child,
    );
    for (const tenant of settings.tenants) this.addTenant(tenant);

    // It depends on all else, and so a destroy comes to it first. The program may yet add tenants.
    const later = Promise.resolve();
    const isKept = this.installation.whenAdopted("Deployment", OPERATOR);
    const inputs = {
      action: "protect functions" as const,
      isOff: isKept.then((adopted) => settings.destroyWithFunctions || adopted !== undefined),
      except: later.then(() => this.deletedTenants),
    };
    const parts = later.then(() => [operator, this.routing, this.console ?? [], ...this.byNamespace.values()].flat());
    this.guard = createAction(this, `${name}-functions`, inputs, parts);

    this.endpoint = this.routing.endpoint;
    this.registerOutputs({ endpoint: this.endpoint });
  }

  /** The tenants, by namespace. */
  get tenants(): ReadonlyMap<string, Tenant> {
    return this.byNamespace;
  }

  /**
   * Makes the tenant's namespace, unless `tenants` or an earlier call has. A function that takes the result is created
   * after the operator answers, and destroyed while it still does.
   * @example new HttpFunction("api", { sourceDir: "./api", ...platform.tenant("shop") })
   */
  tenant(name: string | { subject: string }): TenantTarget {
    const args = check(`Tenant ${JSON.stringify(name)}`, tenant, name);
    const checked = args.name;
    if (
      this.hasApiHost &&
      !resolveSettings({ config: pulumi.runtime.getConfig, env: process.env }).sless.publicEndpoint
    ) {
      throw new pulumi.RunError(
        "With routing.api.host, functions are called at another host than the API. Run `pulumi config set sless:publicEndpoint https://HOST`.",
      );
    }
    const { namespace, limits } = this.tenants.get(checked) ?? this.addTenant(args);
    const first = [namespace, this.operator.deployment, this.guard ?? []].flat();
    return {
      endpoint: this.endpoint,
      namespace: pulumi.output(limits.then((more) => after([...first, ...more], checked))),
    };
  }

  private addTenant(args: TenantArgs & { name: string }): Tenant {
    const { quota, ...others } = this.forTenants;
    const given = (values: object = {}): object =>
      Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
    const settings = { ...others, ...given(args), quota: { ...quota, ...given(args.quota) } };
    if (settings.onDelete === "delete") this.deletedTenants.push(args.name);
    // Only the operator clears its finalizers, so without it a namespace with functions would never finish deleting.
    const tenant = new Tenant(`${this.logicalName}-${args.name}`, settings, { parent: this, dependsOn: this.operator });
    this.byNamespace.set(args.name, tenant);
    return tenant;
  }
}
