import { type Config, writeConfig } from "./config";
import { PulumiError } from "./pulumi";
import type { Workspace } from "./workspace";

/** A resource as `pulumi stack export` shows it. */
export interface SavedResource {
  urn: string;
  type: string;
  id?: string;
  custom?: boolean;
  protect?: boolean;
  retainOnDelete?: boolean;
  outputs?: Record<string, unknown>;
}

interface State {
  deployment?: { resources?: SavedResource[] };
}

/** Components and providers count too, since there is nothing behind them to delete. */
function isOurs({ type, custom }: SavedResource): boolean {
  return !custom || /^(pulumi-nodejs:dynamic\/(sless|nubes)|pulumi:providers):/.test(type);
}

/** The stack of one environment. */
export class ThrowawayStack {
  constructor(
    readonly workspace: Workspace,
    readonly name: string,
    readonly id: string,
    private readonly onOutput?: (text: string) => void,
  ) {}

  private get flag(): string {
    return `--stack=${this.name}`;
  }

  async init(secretsProvider?: string): Promise<void> {
    const flags = secretsProvider ? [`--secrets-provider=${secretsProvider}`] : [];
    await this.workspace.run(["stack", "init", "--no-select", this.flag, ...flags]);
  }

  /** Takes the config of the last deployment, if there was one. */
  async restoreConfig(): Promise<void> {
    try {
      await this.workspace.run(["config", "refresh", "--force", this.flag]);
    } catch (error) {
      if (!(error instanceof PulumiError && /no previous deployment/.test(error.output))) throw error;
    }
  }

  configure(config: Config): Promise<void> {
    return writeConfig(this.workspace, this.name, this.id, config);
  }

  async up(program?: () => unknown): Promise<void> {
    const { workspace, name, onOutput } = this;
    if (program) return (await import("./inline.js")).upInline(workspace, name, program, onOutput);
    // The one command that runs in the project itself, so that all of its Pulumi.yaml applies.
    const flags = ["--yes", "--skip-preview", "--suppress-progress", `--config-file=${workspace.configFile(name)}`];
    await workspace.pulumi.run(["up", ...flags, this.flag], { cwd: workspace.project.dir!, onOutput });
  }

  outputs({ showSecrets }: { showSecrets: boolean }): Promise<Record<string, unknown>> {
    return this.workspace.json(["stack", "output", "--json", `--show-secrets=${showSecrets}`, this.flag]);
  }

  /** With secrets in clear. */
  async resources(): Promise<SavedResource[]> {
    const state = await this.workspace.json<State>(["stack", "export", "--show-secrets", this.flag]);
    return state.deployment?.resources ?? [];
  }

  /**
   * Deletes the resources, without running the program, and then the stack. With `cloudStops`, a local
   * stack that holds nothing but what goes with its cloud is simply left.
   */
  async destroy({ cloudStops = false } = {}): Promise<void> {
    const { workspace, onOutput } = this;
    const state = await workspace.json<State>(["stack", "export", this.flag]);
    const resources = state.deployment?.resources ?? [];
    if (cloudStops && resources.every(isOurs)) return;
    if (resources.length === 0) return void (await workspace.run(["stack", "rm", "--yes", this.flag]));
    await this.release(state);
    const flags = ["--yes", "--remove", "--skip-preview", "--suppress-progress", "--suppress-outputs"];
    await workspace.pulumi.run(["destroy", ...flags, this.flag], { cwd: workspace.dir, onOutput });
  }

  /**
   * Lifts the guards that a program sets for production. Other providers' resources keep theirs: unlike ours, they may
   * have been imported.
   */
  private async release(state: State): Promise<void> {
    const guarded = (state.deployment?.resources ?? []).filter(
      (resource) => (resource.protect || resource.retainOnDelete) && isOurs(resource),
    );
    if (guarded.length === 0) return;
    for (const resource of guarded) Object.assign(resource, { protect: false, retainOnDelete: false });
    await this.workspace.run(["stack", "import", this.flag], JSON.stringify(state));
  }
}
