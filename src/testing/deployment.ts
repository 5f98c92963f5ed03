import { randomBytes } from "node:crypto";
import type { LocalCloud } from "../local";
import { type Config, configOfStack, givenConfig, NAMESPACE, withoutPlatformSettings } from "./config";
import { INLINE_PROJECT, type Project, readProject } from "./project";
import { type Interrupts, Pulumi } from "./pulumi";
import { checkName, DEFAULT_TTL, expiryAfter, findEnvironment, newId, register, setExpiry } from "./registry";
import { ThrowawayStack } from "./stack";
import type { EnvironmentConfig, EnvironmentOptions, RemoteOptions } from "./types";
import { Workspace } from "./workspace";

/** What `Deployment.open` has settled before it makes anything. */
interface Plan extends EnvironmentOptions {
  project: Project;
  pulumi: Pulumi;
  given: Config;
  copied?: Config;
}

/** A configured stack and the cloud that it deploys to: what `createEnvironment` and the command share. */
export class Deployment {
  /** Set for a remote one. */
  expires?: Date;
  /** False if an earlier run made the stack. */
  private isNew = true;

  private constructor(
    readonly stack: ThrowawayStack,
    private readonly plan: Plan,
  ) {}

  /** A local one needs `options.cloud`. */
  static async open(options: EnvironmentOptions, interrupts?: Interrupts): Promise<Deployment> {
    const project = options.dir === undefined ? { name: INLINE_PROJECT } : readProject(options.dir);
    const pulumi = new Pulumi({ ...process.env, ...options.env }, interrupts);
    const given = givenConfig(project, options.config);
    const copied = options.configFrom ? await configOfStack(pulumi, project, options.configFrom) : undefined;
    const plan = { ...options, project, pulumi, given, copied };
    if (!options.remote) return Deployment.openLocal(plan);
    return Deployment.openRemote(plan, options.remote === true ? {} : options.remote);
  }

  private static async openLocal(plan: Plan): Promise<Deployment> {
    const { project, cloud } = plan;
    if (!cloud?.env?.SLESS_LOCAL?.trim())
      throw new Error("cloud must be what startLocalCloud returned, or hold its env.");
    const workspace = await Workspace.local(project, plan.pulumi, cloud.env);
    const name = randomName("local");
    const deployment = new Deployment(new ThrowawayStack(workspace, name, newId(name), plan.onOutput), plan);
    try {
      await deployment.stack.init();
      await deployment.configure({ ...withoutPlatformSettings(project, plan.copied ?? {}), ...plan.given });
      return deployment;
    } catch (error) {
      workspace.remove();
      throw error;
    }
  }

  private static async openRemote(plan: Plan, remote: RemoteOptions): Promise<Deployment> {
    const name = checkName(remote.name ?? randomName("test"));
    const expires = expiryAfter(remote.ttl ?? DEFAULT_TTL);
    // It is a promise that nothing real is reached, so it is kept; but a passing test must not be taken for a real one.
    if (plan.pulumi.env.SLESS_LOCAL?.trim()) {
      console.warn(`SLESS_LOCAL is set, so "${name}" deploys to that local cloud, and not to the real services.`);
    }
    const workspace = await Workspace.remote(plan.project, plan.pulumi);
    let made: ThrowawayStack | undefined;
    try {
      const existing = await findEnvironment(workspace, name);
      const stack = new ThrowawayStack(workspace, name, existing?.id ?? newId(name), plan.onOutput);
      if (!existing) {
        await stack.init(remote.secretsProvider);
        made = stack;
        await register(workspace, name, stack.id);
      } else if (!plan.copied) await stack.restoreConfig();
      await setExpiry(workspace, name, expires);
      await stack.configure({ ...plan.copied, ...plan.given });
      return Object.assign(new Deployment(stack, plan), { expires, isNew: !existing });
    } catch (error) {
      await undoing(error, async () => made?.destroy()).finally(() => workspace.remove());
      throw error;
    }
  }

  async up(config?: EnvironmentConfig): Promise<void> {
    if (config) await this.configure(givenConfig(this.plan.project, config));
    await this.stack.up(this.plan.program);
  }

  /** The first `up`, and `read` of its results. If either fails, a stack that was made for them goes again. */
  async upOrUndo<T>(read: () => Promise<T>): Promise<T> {
    try {
      await this.up();
      return await read();
    } catch (error) {
      await undoing(error, async () => (this.isNew ? this.destroy() : this.close()));
      throw error;
    }
  }

  async destroy(options?: { cloudStops: boolean }): Promise<void> {
    try {
      await this.stack.destroy(options);
    } catch (error) {
      const { name, workspace } = this.stack;
      const flag = workspace.project.dir ? "" : " --inline";
      const left = this.plan.remote
        ? `The environment "${name}" still exists; \`pulumi-sless env down ${name}${flag}\` tries again.`
        : `What is left of "${name}" is recorded in ${workspace.dir}.`;
      throw new Error(`${(error as Error).message}\n${left}`, { cause: error });
    }
    this.close();
  }

  /** Removes the temporary files, which for a local one include the state. */
  close(): void {
    this.stack.workspace.remove();
  }

  private configure(config: Config): Promise<void> {
    const namespace = String(config[NAMESPACE]?.value ?? "").trim();
    // A cloud that runs in another process has no `control`, and needs the namespace among its options.
    if (namespace) (this.plan.cloud as Partial<LocalCloud> | undefined)?.control?.addNamespace(namespace);
    return this.stack.configure(config);
  }
}

function randomName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

/** Cleans up after a failure. If that fails too, neither error hides the other. */
async function undoing(failure: unknown, undo: () => Promise<void>): Promise<void> {
  try {
    await undo();
  } catch (error) {
    throw new Error(`${(failure as Error).message}\nThe clean-up failed too: ${(error as Error).message}`, {
      cause: error,
    });
  }
}
