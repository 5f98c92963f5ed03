import type { Unwrap } from "@pulumi/pulumi";
import { Mutex } from "async-mutex";
import { type LocalCloud, type LogLine, startLocalCloud } from "../local-cloud";
import { Ways } from "../stack/data/way";
import type { Deployed } from "../stack/deployed";
import type { Invocation } from "../stack/deployed/invocation";
import { invoke } from "../stack/deployed/invoke";
import { isOf, LocalJournal } from "../stack/deployed/logs";
import { Databases } from "./data/databases";
import { Deployment, inFull } from "./deployment";
import type { Environment, EnvironmentConfig, EnvironmentOptions } from "./types";

/**
 * Deploys a project or an inline program as a stack of its own, whose data is deleted with it. If that fails, nothing
 * is left. For a folder, give the program's exports as the type: `createEnvironment<typeof import(".")>(...)`.
 *
 * @example
 * await using env = await createEnvironment({ dir: "." });
 * const reply = await fetch(env.outputs.url);
 */
// oxlint-disable-next-line typescript/no-explicit-any -- outputs that were given no type stay usable
export async function createEnvironment<Exports = Record<string, any>>(
  options: EnvironmentOptions<Exports>,
): Promise<Environment<Unwrap<Exports>>> {
  if (!options?.dir && typeof options?.program !== "function") {
    throw new Error("createEnvironment needs dir, the folder of a Pulumi project, or program, a function.");
  }
  if (options.cloud && options.remote) throw new Error("An environment takes cloud or remote, not both.");

  const ownCloud = options.cloud || options.remote ? undefined : await startLocalCloud();
  try {
    const deployment = await Deployment.open({ ...options, cloud: options.cloud ?? ownCloud });
    const environment = new LiveEnvironment<Unwrap<Exports>>(deployment, ownCloud);
    await deployment.upOrUndo(() => environment.read());
    return environment;
  } catch (error) {
    await ownCloud?.stop();
    throw inFull(error);
  }
}

/** Its methods are fields, so that one can be handed on by itself, as in `afterAll(env.destroy)`. */
class LiveEnvironment<Outputs> implements Environment<Outputs> {
  readonly name: string;
  outputs!: Outputs;
  #stack!: Deployed;
  #journal?: LocalJournal;
  #destroyed = false;
  readonly #lines: LogLine[] = [];
  readonly #ways = new Ways();
  readonly #data = new Databases(this.#ways);
  readonly #turns = new Mutex();
  readonly #deployment: Deployment;
  readonly #ownCloud?: LocalCloud;

  constructor(deployment: Deployment, ownCloud?: LocalCloud) {
    this.name = deployment.stack.name;
    this.#deployment = deployment;
    this.#ownCloud = ownCloud;
  }

  /** Takes in what a deployment has made. */
  async read(): Promise<Outputs> {
    const { stack, isNew } = this.#deployment;
    const [outputs, deployed] = await Promise.all([stack.outputs({ showSecrets: true }), this.#deployment.read()]);
    if (!isNew && !this.#stack) this.#data.passOver(deployed);
    [this.outputs, this.#stack] = [outputs as Outputs, deployed];
    if (deployed.settings.local) this.#journal ??= await LocalJournal.open(deployed.settings.sless);
    await this.#data.note(deployed);
    return this.outputs;
  }

  get logs(): LogLine[] {
    if (!this.#journal)
      throw new Error(
        "sless has no known route for logs, so only a local cloud collects them. Use `pulumi-sless logs`.",
      );
    this.#collect();
    return this.#lines;
  }

  up = ({ config }: { config?: EnvironmentConfig } = {}): Promise<Outputs> =>
    this.#inTurn(async () => {
      await this.#deployment.up({ config });
      return this.read();
    });

  invoke = (name: string, data?: unknown): Promise<Invocation> =>
    this.#unlessDestroyed(async () => {
      const { result, leftover } = await invoke(this.#stack, name, data);
      if (leftover) throw leftover;
      return result;
    });

  sql = <Row>(first: string, second?: string | unknown[], third?: unknown[]): Promise<Row[]> =>
    this.#unlessDestroyed(() =>
      typeof second === "string"
        ? this.#data.query(this.#stack, first, second, third)
        : this.#data.query(this.#stack, undefined, first, second),
    ) as Promise<Row[]>;

  resetData = (): Promise<void> =>
    this.#inTurn(async () => {
      if (!(await this.#data.reset(this.#stack))) return;
      await this.#deployment.up({ refresh: true });
      await this.read();
    });

  destroy = (): Promise<void> =>
    this.#turns.runExclusive(async () => {
      if (this.#destroyed) return;
      this.#collect();
      // What this cannot delete, the destroy does.
      await this.#ways.close().catch(() => {});
      // Even after a failure, or its servers would keep the test process alive.
      await this.#deployment
        .destroy({ cloudStops: this.#ownCloud !== undefined })
        .finally(() => this.#ownCloud?.stop());
      this.#destroyed = true;
    });

  [Symbol.asyncDispose] = this.destroy;

  #collect(): void {
    const own = this.#stack.functions.filter(({ isUsersOwn }) => isUsersOwn);
    for (const line of this.#journal?.read() ?? []) {
      const name = own.find((one) => isOf(one, line))?.name;
      if (name !== undefined) this.#lines.push({ ...line, name });
    }
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.runExclusive(() => this.#unlessDestroyed(work));
  }

  async #unlessDestroyed<T>(work: () => Promise<T>): Promise<T> {
    if (this.#destroyed) throw new Error(`The environment "${this.name}" has been destroyed.`);
    return work().catch((error: unknown) => {
      throw inFull(error);
    });
  }
}
