import { randomBytes } from "node:crypto";
import { Problem } from "../../base/problem";
import { explain } from "../../base/redact";
import type { LocalCloud } from "../local-cloud";
import { Deployed } from "../stack/deployed";
import { settingsFrom, settingsOfStack } from "../stack/settings";
import type { Config } from "../stack/stack";
import { configOfStack, FILL_URL, givenConfig, NAMESPACE, SCHEDULES_OFF, withoutPlatformSettings } from "./config";
import { type DataRecord, Filler } from "./data/filler";
import { INLINE_PROJECT, type Project, readProject } from "../stack/project";
import { type Interrupts, Pulumi } from "../stack/pulumi";
import type { KeptState } from "./kept-state";
import { checkName, DEFAULT_TTL, expiryAfter, findEnvironment, newId, register, setData, setExpiry } from "./registry";
import { ThrowawayStack } from "./stack";
import type { EnvironmentConfig, EnvironmentOptions, RemoteOptions } from "./types";
import { ScratchProject } from "./scratch";

type Options = EnvironmentOptions & {
  /** With it, a local stack outlasts this process. */
  kept?: KeptState;
  /** The caller drops its databases before the first `up`. */
  startsAnew?: boolean;
  /** Of an `up`, `onOutput` gets the engine's events, as lines of JSON. */
  printsEvents?: boolean;
};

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
  private filler?: Filler;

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
      const isEmpty = deployment.isNew || setup.startsAnew;
      await deployment.planData(isEmpty ? undefined : kept!.data, (data) => void (kept && (kept.data = data)));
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
      const deployment = Object.assign(new Deployment(stack, setup), { expires, isNew: !existing });
      await deployment.planData(existing?.data, (data) => setData(scratch, name, stack.id, data));
      return deployment;
    } catch (error) {
      await cleanUpAfter(error, async () => created?.destroy()).finally(() => scratch.remove());
      throw error;
    }
  }

  async up({ config, refresh = false }: { config?: EnvironmentConfig; refresh?: boolean } = {}): Promise<void> {
    if (config) await this.configure(givenConfig(this.setup.project, config));
    const deploy = (): Promise<void> => this.stack.up({ ...this.setup, refresh });
    if (this.filler) return this.filler.during(deploy);
    if (this.setup.kept?.data.source) this.setup.kept.data = { filled: [] };
    await deploy();
  }

  /** `known` is absent while the stack has no data. */
  private async planData(
    known: DataRecord | undefined,
    save: (data: DataRecord) => Promise<void> | void,
  ): Promise<void> {
    const { dataFrom, schedules, remote, project, pulumi, onOutput } = this.setup;
    if (dataFrom?.trim() === "")
      throw new Problem("the source of the data is empty.", { next: "Name a stack or a dump." });
    const source = dataFrom?.trim() ?? known?.source;
    if (source === undefined) return;
    if (known && known.source !== source) {
      const has = known.source === undefined ? "data of its own" : `its data from "${known.source}"`;
      throw new Problem(`"${this.stack.name}" has ${has} already, and only a new environment is filled.`, {
        next: `To start anew and lose that data, ${remote ? "run `pulumi-sless env down` first" : "add --reset"}.`,
      });
    }
    // No state is needed for that: the function goes where the stack's settings put a new one.
    const through = async () =>
      remote ? { stack: new Deployed([], await settingsOfStack(this.stack)), site: undefined } : undefined;
    const record = { source, filled: known?.filled ?? [] };
    this.filler = new Filler({ record, save, project, pulumi, through, say: (line) => onOutput?.(`${line}\n`) });
    const fillUrl = { value: await this.filler.listen(), secret: true };
    await this.configure({ [FILL_URL]: fillUrl, [SCHEDULES_OFF]: { value: !schedules } });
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
    this.filler?.close();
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
    const { message } = inFull(failure) as Error;
    throw new Error(`${message}\nThe clean-up failed too: ${(error as Error).message}`, { cause: error });
  }
}

/** A test runner shows an error's message alone, so that must hold the server's words and the next step. */
export function inFull(error: unknown): unknown {
  return error instanceof Problem ? new Error(explain(error), { cause: error }) : error;
}
