import type { Pulumi } from "./pulumi";
import type { SavedResource, SavedState } from "./saved";

/** Stack config by full key. */
export type Config = Record<string, { value: unknown; secret?: boolean }>;

interface Secrets {
  /** Decrypts, with the user's own login and passphrase. */
  showSecrets: boolean;
}

/** A stack seen from outside. Nothing here changes it, or which stack is selected. */
export class Stack {
  constructor(
    readonly pulumi: Pulumi,
    /** Where `pulumi` runs. */
    readonly dir: string,
    /** Undefined for the selected stack. */
    readonly name: string | undefined,
  ) {}

  /** With secrets in clear. */
  async config(timeoutMs?: number): Promise<Config> {
    type Listed = Record<string, { value?: string; objectValue?: unknown; secret: boolean }>;
    const listed = await this.read<Listed>(["config", "--json", "--show-secrets"], timeoutMs);
    return Object.fromEntries(
      Object.entries(listed).map(([key, { value, objectValue, secret }]) => [
        key,
        { value: objectValue ?? value, secret },
      ]),
    );
  }

  outputs({ showSecrets }: Secrets): Promise<Record<string, unknown>> {
    return this.read(["stack", "output", "--json", `--show-secrets=${showSecrets}`]);
  }

  state({ showSecrets }: Secrets): Promise<SavedState> {
    return this.read(["stack", "export", `--show-secrets=${showSecrets}`]);
  }

  /** With secrets in clear. */
  async resources(): Promise<SavedResource[]> {
    return (await this.state({ showSecrets: true })).deployment?.resources ?? [];
  }

  private read<T>(args: string[], timeoutMs?: number): Promise<T> {
    return this.pulumi.json<T>(this.name === undefined ? args : [...args, `--stack=${this.name}`], this.dir, timeoutMs);
  }
}
