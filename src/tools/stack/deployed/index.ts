import { isDeepStrictEqual } from "node:util";
import { Deadline } from "../../../base/http/deadline";
import { isLoopback } from "../../../base/http/url";
import { NubesApi } from "../../../clients/nubes/api";
import { Problem } from "../../../base/problem";
import { keepSecret } from "../../../base/redact";
import type { SlessSettings } from "../../../base/settings";
import { SlessApi } from "../../../clients/sless/api";
import { slessEndpoint, slessNamespace } from "../../../clients/sless/endpoint";
import { ofType, outputsOf, type SavedResource, secretInputs } from "../saved";
import type { StackSettings } from "../settings";
import {
  type DeployedDatabase,
  type DeployedFunction,
  type DeployedLogin,
  type Named,
  type Site,
  StackModel,
} from "./model";

/** No resource has the name, or several do. */
export class WrongName extends Problem {}

/** What a link saves as a secret, though it only says where a thing is. */
const LOCATING = /(_|^PG)(USER|NAME|DATABASE)$/;

/** A stack's resources, and the way to each on the platform. Nothing that uses it changes the stack's state. */
export class Deployed extends StackModel {
  constructor(
    resources: SavedResource[],
    readonly settings: StackSettings,
    /** Ends whatever waits. */
    readonly signal?: AbortSignal,
    private readonly report?: (line: string) => void,
  ) {
    super(resources);
    const users = ofType(resources, "nubes:PostgresUser", "sless:Login").map(outputsOf<{ password?: string }>);
    keepSecret(users.map(({ password }) => password));
    keepSecret(this.functions.map(({ saved }) => [saved.token, saved.wrapperKey]));
    const workloads = ofType(resources, "sless:Function", "sless:Service", "sless:Job");
    for (const [key, value] of workloads.flatMap(secretInputs)) {
      if (!LOCATING.test(key)) keepSecret(value, key);
    }
  }

  function(name: string, among = this.functions): DeployedFunction {
    return find("function", name, among);
  }

  database(name: string): DeployedDatabase {
    return find("database", name, this.databases);
  }

  /** A login that has a database's name in the program goes by its user. */
  databaseOrLogin(name: string): DeployedDatabase | DeployedLogin {
    const isShadowed = (login: DeployedLogin): boolean => this.databases.some((one) => one.name === login.name);
    const logins = this.logins.map((login) => (isShadowed(login) ? { ...login, name: login.saved.name } : login));
    return find("database", name, [...this.databases, ...logins]);
  }

  /** Without a site, where the stack's settings would put a new function. */
  sless(site: Site | undefined, limitMs: number, { interruptible = true } = {}): SlessApi {
    return new SlessApi(this.slessSettings(site), this.deadline(limitMs, interruptible));
  }

  slessSettings(site: Site | undefined): SlessSettings {
    const place = site && { endpoint: this.reachable(site), namespace: site.namespace };
    return { ...this.settings.under(site?.provider).sless, ...place };
  }

  /** Where a function that is to reach the database goes: always under the database's own `Provider`. */
  siteNear(database: DeployedDatabase): Site | undefined {
    const { provider } = database.saved.site;
    const { sless, local } = this.settings.under(provider);
    const sites = this.functions.map(({ saved }) => saved.site);
    const ofAccount = sites.find((site) => isDeepStrictEqual(site.provider, provider));
    if (!sless.endpoint) return ofAccount;
    return (
      provider && (ofAccount ?? { endpoint: slessEndpoint(sless), namespace: slessNamespace(sless), local, provider })
    );
  }

  nubes(site: Site, limitMs: number): NubesApi {
    return new NubesApi(
      { ...this.settings.under(site.provider).nubes, endpoint: this.reachable(site) },
      this.deadline(limitMs, true),
    );
  }

  private deadline(limitMs: number, interruptible: boolean): Deadline {
    return new Deadline(limitMs, undefined, this.report, interruptible ? this.signal : undefined);
  }

  private reachable({ endpoint, local }: Site): string {
    if (this.settings.local ? isLoopback(endpoint) && (local ?? this.settings.local) === this.settings.local : !local)
      return endpoint;
    const where = local ? `on a local cloud at ${endpoint}` : `at ${endpoint}`;
    throw new Problem(`it lives ${where}, and SLESS_LOCAL ${this.settings.local ? "names another" : "is not set"}.`, {
      next: local ? "Run this under that cloud's variables, if it still runs." : "Unset SLESS_LOCAL.",
    });
  }
}

/** By its name in the program or, where two share that, on the platform. */
function find<T extends Named<{ name: string }>>(noun: string, given: string, all: T[]): T {
  const text = given.trim();
  const ways = [
    ({ name }: T) => name === text,
    ({ saved }: T) => saved.name === text,
    ({ name }: T) => name.toLowerCase() === text.toLowerCase(),
  ];
  const matches = ways.map((way) => all.filter(way)).find((some) => some.length > 0) ?? [];
  if (matches.length === 1) return matches[0]!;
  if (matches.length > 1) {
    throw new WrongName(`${matches.length} ${noun}s are called "${text}".`, {
      next: `Give its name on the platform: ${matches.map(({ saved }) => saved.name).join(", ")}.`,
    });
  }
  const names = [...new Set(all.map(({ name }) => name))].sort();
  throw new WrongName(`the stack has no ${noun} "${text}".`, {
    next: names.length > 0 ? `Its ${noun}s are: ${names.join(", ")}.` : `It has no ${noun} at all.`,
  });
}
