import { randomBytes } from "node:crypto";
import type { LocalCloud } from "../local-cloud";
import { Deployed } from "../stack/deployed";
import { settingsFrom, settingsOfStack } from "../stack/settings";
import type { Config } from "../stack/stack";
import { configOfStack, givenConfig, NAMESPACE, withoutPlatformSettings } from "./config";
import { INLINE_PROJECT, type Project, readProject } from "../stack/project";
import { type Interrupts, Pulumi } from "../stack/pulumi";
import type { KeptState } from "./kept-state";
import { checkName, DEFAULT_TTL, expiryAfter, findEnvironment, newId, register, setExpiry } from "./registry";
import { ThrowawayStack } from "./stack";
import type { EnvironmentConfig, EnvironmentOptions, RemoteOptions } from "./types";
import { ScratchProject } from "./scratch";

/** With `kept`, a local stack outlasts this process. */
type Options = EnvironmentOptions & { kept?: KeptState };

/** What `Deployment.open` has settled before it makes anything. */
interface Setup extends Options {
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
  isNew = true;

  private constructor(
    readonly stack: ThrowawayStack,
    private readonly setup: Setup,
  ) {}

  /** A local one needs `options.cloud`. */
  static async open(options: Options, interrupts?: Interrupts): Promise<Deployment> {
    const project = options.dir === undefined ? { name: INLINE_PROJECT } : readProject(options.dir);
    const pulumi = new Pulumi({ ...process.env, ...options.env }, interrupts);
    const given = givenConfig(project, options.config);
    const copied = options.configFrom ? await configOfStack(pulumi, project, options.configFrom) : undefined;
    const setup = { ...options, project, pulumi, given, copied };
    if (!options.remote) return Deployment.openLocal(setup);
    return Deployment.openRemote(setup, options.remote === true ? {} : options.remote);
  }

  private static async openLocal(setup: Setup): Promise<Deployment> {
    const { project, cloud, kept } = setup;
    if (!cloud?.env?.SLESS_LOCAL?.trim())
      throw new Error("cloud must be what startLocalCloud returned, or hold its env.");
    const scratch = await ScratchProject.local(project, setup.pulumi, cloud.env, kept);
    const name = kept?.name ?? randomName("local");
    const deployment = new Deployment(
      new ThrowawayStack(scratch, name, kept?.id ?? newId(name), setup.onOutput),
      setup,
    );
    try {
      deployment.isNew = !kept?.resume(project, cloud.env.SLESS_ENDPOINT);
      if (deployment.isNew) await deployment.stack.init();
      kept?.keepSalt(scratch.configFile(name));
      await deployment.configure({ ...withoutPlatformSettings(project, setup.copied ?? {}), ...setup.given });
      return deployment;
    } catch (error) {
      scratch.remove();
      throw error;
    }
  }

  private static async openRemote(setup: Setup, remote: RemoteOptions): Promise<Deployment> {
    const name = checkName(remote.name ?? randomName("test"));
    const expires = expiryAfter(remote.ttl ?? DEFAULT_TTL);
    // It is a promise that nothing real is reached, so it is kept; but a passing test must not be taken for a real one.
    if (setup.pulumi.env.SLESS_LOCAL?.trim()) {
      console.warn(`SLESS_LOCAL is set, so "${name}" deploys to that local cloud, and not to the real services.`);
    }
    const scratch = await ScratchProject.remote(setup.project, setup.pulumi);
    let created: ThrowawayStack | undefined;
    try {
      const existing = await findEnvironment(scratch, name);
      const stack = new ThrowawayStack(scratch, name, existing?.id ?? newId(name), setup.onOutput);
      if (!existing) {
        await stack.init(remote.secretsProvider);
        created = stack;
        await register(scratch, name, stack.id);
      } else if (!setup.copied) await stack.restoreConfig();
      await setExpiry(scratch, name, expires);
      await stack.configure({ ...setup.copied, ...setup.given });
      return Object.assign(new Deployment(stack, setup), { expires, isNew: !existing });
    } catch (error) {
      await cleanUpAfter(error, async () => created?.destroy()).finally(() => scratch.remove());
      throw error;
    }
  }

  async up({ config, refresh = false }: { config?: EnvironmentConfig; refresh?: boolean } = {}): Promise<void> {
    if (config) await this.configure(givenConfig(this.setup.project, config));
    await this.stack.up(this.setup.program, refresh);
  }

  /** What the stack holds now. A local one takes its platform from the variables alone. */
  async read(signal?: AbortSignal): Promise<Deployed> {
    const { stack, setup } = this;
    const settings = setup.remote ? settingsOfStack(stack) : settingsFrom({}, stack.pulumi.env);
    return new Deployed(...(await Promise.all([stack.resources(), settings])), signal);
  }

  /** The first `up`, and `read` of its results. If either fails, a stack that was made for them goes again. */
  async upOrUndo<T>(read: () => Promise<T>): Promise<T> {
    try {
      await this.up();
      return await read();
    } catch (error) {
      await cleanUpAfter(error, async () => (this.isNew ? this.destroy() : this.close()));
      throw error;
    }
  }

  async destroy(options?: { cloudStops: boolean }): Promise<void> {
    try {
      await this.stack.destroy(options);
    } catch (error) {
      const { name, scratch } = this.stack;
      const flag = scratch.project.dir ? "" : " --inline";
      const left = this.setup.remote
        ? `The environment "${name}" still exists; \`pulumi-sless env down ${name}${flag}\` tries again.`
        : `What is left of "${name}" is recorded in ${scratch.dir}.`;
      throw new Error(`${(error as Error).message}\n${left}`, { cause: error });
    }
    this.close();
  }

  /** Removes the temporary files, which for a local one include the state. */
  close(): void {
    this.stack.scratch.remove();
  }

  private configure(config: Config): Promise<void> {
    const namespace = String(config[NAMESPACE]?.value ?? "").trim();
    // A cloud that runs in another process has no `control`, and needs the namespace among its options.
    if (namespace) (this.setup.cloud as Partial<LocalCloud> | undefined)?.control?.addNamespace(namespace);
    return this.stack.configure(config);
  }
}

function randomName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

/** If the clean-up fails too, neither error hides the other. */
async function cleanUpAfter(failure: unknown, undo: () => Promise<void>): Promise<void> {
  try {
    await undo();
  } catch (error) {
    throw new Error(`${(failure as Error).message}\nThe clean-up failed too: ${(error as Error).message}`, {
      cause: error,
    });
  }
}
