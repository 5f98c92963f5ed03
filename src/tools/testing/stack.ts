import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { PulumiError } from "../stack/pulumi";
import { isOurs, type SavedState } from "../stack/saved";
import { type Config, Stack } from "../stack/stack";
import { STACK_ID, THROWAWAY } from "./config";
import type { ScratchProject } from "./scratch";

export class ThrowawayStack extends Stack {
  constructor(
    readonly scratch: ScratchProject,
    override readonly name: string,
    readonly id: string,
    private readonly onOutput?: (text: string) => void,
  ) {
    super(scratch.pulumi, scratch.dir, name);
  }

  private get flag(): string {
    return `--stack=${this.name}`;
  }

  async init(secretsProvider?: string): Promise<void> {
    const flags = secretsProvider ? [`--secrets-provider=${secretsProvider}`] : [];
    await this.scratch.run(["stack", "init", "--no-select", this.flag, ...flags]);
  }

  /** Takes the config of the last deployment, if there was one. */
  async restoreConfig(): Promise<void> {
    try {
      await this.scratch.run(["config", "refresh", "--force", this.flag]);
    } catch (error) {
      if (!(error instanceof PulumiError && /no previous deployment/.test(error.output))) throw error;
    }
  }

  /** Adds to the stack's config file. Its own id always goes last: with another stack's, it would take that one's objects. */
  async configure(config: Config): Promise<void> {
    const entries = Object.entries<Config[string]>({
      ...config,
      [STACK_ID]: { value: this.id },
      [THROWAWAY]: { value: "true" },
    });
    const file = this.scratch.configFile(this.name);
    const saved = (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}) as {
      config?: Record<string, unknown>;
    };
    saved.config ??= {};
    for (const [key, { value, secret }] of entries) {
      if (!secret) saved.config[key] = typeof value === "object" ? value : String(value);
    }
    writeFileSync(file, JSON.stringify(saved));

    for (const [key, { value, secret }] of entries) {
      if (!secret) continue;
      // On standard input, where other users of the machine cannot read it. Pulumi drops one line ending.
      const text = typeof value === "object" ? JSON.stringify(value) : String(value);
      await this.scratch.run(["config", "set", "--secret", this.flag, "--", key], `${text}\n`);
    }
  }

  async up({
    program,
    refresh,
    printsEvents,
  }: {
    program?: () => unknown;
    refresh: boolean;
    printsEvents?: boolean;
  }): Promise<void> {
    const { scratch, name, onOutput } = this;
    if (program) return (await import("../stack/inline.js")).upInline(this, program, { onOutput, refresh });
    // The one command that runs in the project itself, so that all of its Pulumi.yaml applies.
    const flags = ["--yes", "--skip-preview", "--suppress-progress", `--config-file=${scratch.configFile(name)}`];
    if (refresh) flags.push("--refresh");
    if (printsEvents) flags.push("--json");
    await scratch.pulumi.run(["up", ...flags, this.flag], { cwd: scratch.project.dir!, onOutput });
  }

  /**
   * Deletes the resources, without running the program, and then the stack. With `cloudStops`, a local
   * stack that holds nothing but what goes with its cloud is simply left.
   */
  async destroy({ cloudStops = false } = {}): Promise<void> {
    const { scratch, onOutput } = this;
    const state = await this.state({ showSecrets: false });
    const resources = state.deployment?.resources ?? [];
    if (cloudStops && resources.every(isOurs)) return;
    if (resources.length === 0) return void (await scratch.run(["stack", "rm", "--yes", this.flag]));
    await this.liftProtection(state);
    const flags = ["--yes", "--remove", "--skip-preview", "--suppress-progress", "--suppress-outputs"];
    await scratch.pulumi.run(["destroy", ...flags, this.flag], { cwd: scratch.dir, onOutput });
  }

  /**
   * Lifts the guards that a program sets for production. Other providers' resources keep theirs: unlike ours, they may
   * have been imported.
   */
  private async liftProtection(state: SavedState): Promise<void> {
    const guarded = (state.deployment?.resources ?? []).filter(
      (resource) => (resource.protect || resource.retainOnDelete) && isOurs(resource),
    );
    if (guarded.length === 0) return;
    for (const resource of guarded) Object.assign(resource, { protect: false, retainOnDelete: false });
    await this.scratch.run(["stack", "import", this.flag], JSON.stringify(state));
  }
}
