// A stack's state as its author thinks of it: functions and databases, by their names in the program.
import { type Code, codeOf } from "../../../artifact";
import type { ProviderSettings } from "../../../base/settings";
import type { WorkloadKind } from "../../../clients/sless/wire";
import type { WorkloadSettings } from "../../../clients/sless/workload";
import type { Target } from "../../../pod/protocol/sql";
import type { Probe } from "../../../pod/protocol/wrapper";
import { nameOf, ofType, outputsOf, type SavedResource } from "../saved";

export interface Site {
  endpoint: string;
  namespace?: string;
  /** The id of the local cloud that holds it. */
  local?: string;
  /** The `Provider` of the resource that is there. */
  provider?: ProviderSettings;
}

interface Outputs {
  /** On the platform. */
  name: string;
  site: Site;
  provider?: ProviderSettings;
  __sless: { unfinished?: boolean; adopted?: boolean; unproven?: string; identity?: string };
}

export interface Route {
  url?: string;
  probe?: Probe | false;
}

export type SavedWorkload = Outputs &
  WorkloadSettings &
  Route & {
    code?: Code;
    artifact: { hash: string };
    revision?: string;
    upload?: string;
    token?: string;
    wrapperKey?: string;
  };
export type SavedTrigger = Outputs & Route & { function: string; type: string; schedule?: string; isOff?: true };
export type SavedJob = Outputs & { function: string; phase: string; message?: string };
type SavedMember = Outputs & { instanceId: string; owner?: string; password?: string };

export interface Named<Saved> {
  /** In the program. */
  name: string;
  saved: Saved;
}

export interface DeployedFunction extends Named<SavedWorkload> {
  kind: WorkloadKind;
  /** Its `dir` is relative to the program's folder. */
  code: Code;
  /** False for a function whose code this package makes. */
  isUsersOwn: boolean;
  triggers: Named<SavedTrigger>[];
  jobs: SavedJob[];
}

export interface DeployedDatabase extends Named<SavedMember & { owner: string; generation: string }> {
  /** Absent if the instance is another stack's. */
  instance?: Outputs;
  /** Absent if the owner is. */
  ownerPassword?: string;
  /** What a `Database` gives its users, which follows its `network`. */
  address?: { host: string; port: number };
  /** Its certificate authority. */
  ca?: string;
  /** `functions` are those that migrate it, by their names on the platform. */
  migrations?: { last?: string; failed: boolean; functions: string[] };
}

/** The present version of a `DatabaseLogin`. */
export interface DeployedLogin extends Named<Outputs> {
  target: Target;
}

type SavedLogin = Outputs & Omit<Target, "user">;

export class StackModel {
  readonly functions: DeployedFunction[];
  readonly triggers: Named<SavedTrigger>[];
  readonly databases: DeployedDatabase[];
  readonly logins: DeployedLogin[];
  /** What tells the stack from another of its name. One with nothing on sless has none. */
  readonly identity?: string;
  private readonly resources: SavedResource[];

  constructor(all: SavedResource[]) {
    const resources = (this.resources = all.filter((resource) => !resource.delete));
    this.identity = ofType(resources, "sless:Identity").map(outputsOf<Outputs>)[0]?.__sless.identity;
    this.triggers = ofType(resources, "sless:Trigger").map((one) => this.named(one));
    const jobs = ofType(resources, "sless:Job").map(outputsOf<SavedJob>);
    this.functions = ofType(resources, "sless:Function", "sless:Service").map((resource) => {
      const { name, saved } = this.named<SavedWorkload>(resource);
      // A change of the folder alone is no update, so only the saved inputs have it as it now is.
      const removable = {
        exclude: undefined,
        command: undefined,
        task: undefined,
        build: undefined,
        wrapper: undefined,
      };
      const inputs = { ...saved, ...removable, ...outputsOf<object>({ ...resource, outputs: resource.inputs }) };
      const code = codeOf({ ...inputs, runtime: saved.runtime, entrypoint: saved.entrypoint });
      const isIts = (other: SavedJob | SavedTrigger): boolean =>
        other.function === saved.name &&
        other.site.endpoint === saved.site.endpoint &&
        other.site.namespace === saved.site.namespace;
      const kind = resource.type.endsWith(":Service") ? "service" : "function";
      // The component's name is for the function of its `command`.
      const followsTool = code.kind === "migrations" && code.dir === undefined;
      return {
        name: followsTool ? nameOf(resource) : name,
        saved,
        kind,
        code,
        isUsersOwn: !inputs.code,
        triggers: this.triggers.filter((one) => isIts(one.saved)),
        jobs: jobs.filter(isIts),
      };
    });
    this.databases = ofType(resources, "nubes:PostgresDatabase").map((one) => this.readDatabase(one));
    this.logins = ofType(resources, "sless:Login").flatMap((resource) => {
      const { name, saved } = this.named<SavedLogin>(resource);
      const { host, port, database, name: user, password, ca } = saved;
      const isPresent = outputsOf<{ user?: string }>(this.componentOf(resource) ?? resource).user === user;
      return isPresent ? { name, saved, target: { host, port, database, user, password, ca } } : [];
    });
  }

  /** The component of ours that it is a child of. */
  private componentOf({ parent }: SavedResource): SavedResource | undefined {
    return this.resources.find(({ urn, type }) => urn === parent && type.startsWith("sless:index:"));
  }

  private named<Saved>(resource: SavedResource): Named<Saved> {
    const { provider, ...outputs } = outputsOf<Outputs>(resource);
    const saved = { ...outputs, site: { ...outputs.site, provider } } as Saved;
    return { name: nameOf(this.componentOf(resource) ?? resource), saved };
  }

  private readDatabase(resource: SavedResource): DeployedDatabase {
    const { name, saved } = this.named<DeployedDatabase["saved"]>(resource);
    const instance = ofType(this.resources, "nubes:Postgres").find(({ id }) => id === saved.instanceId);
    const owner = ofType(this.resources, "nubes:PostgresUser")
      .map(outputsOf<SavedMember>)
      .find((user) => user.instanceId === saved.instanceId && user.name === saved.owner);
    const component = this.componentOf(resource);
    const { host, port, ca } = component ? outputsOf<{ host?: string; port?: number; ca?: string }>(component) : {};
    return {
      name,
      saved,
      instance: instance && outputsOf(instance),
      ownerPassword: owner?.password,
      address: host && port ? { host, port } : undefined,
      ca,
      migrations: this.migrationsOf(resource),
    };
  }

  private migrationsOf(database: SavedResource): DeployedDatabase["migrations"] {
    const jobs = ofType(this.resources, "sless:Job").filter(
      (job) => this.componentOf(job)?.type === "sless:index:Migrations" && job.dependencies?.includes(database.urn),
    );
    if (jobs.length === 0) return undefined;
    const runs = jobs.map(outputsOf<SavedJob>);
    return {
      last: outputsOf<{ applied?: string[] }>(this.componentOf(jobs[0]!)!).applied?.at(-1),
      failed: runs.some((run) => run.__sless.unfinished),
      functions: runs.map((run) => run.function),
    };
  }
}
