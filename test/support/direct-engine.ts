import { isDeepStrictEqual } from "node:util";
import { createProvider } from "../../providers/core/provider";
import { Run } from "../../providers/core/run";

const copy = (value) => JSON.parse(JSON.stringify(value));
const withoutSecretMarks = (value) =>
  JSON.parse(JSON.stringify(value), (_key, item) => (item?.["4dabf18193072939515e22adb298388d"] ? item.value : item));

/**
 * Calls the provider as the engine does, in this process: an engine run costs seconds, and there are hundreds of
 * cases. What rests on the engine itself is in test/e2e. A resource is addressed as "sless.Function api".
 */
export class DirectEngine {
  readonly state = new Map<string, { id: string; inputs: any; outs: any }>();
  readonly lines: string[] = [];
  config: Record<string, string> = {};
  env: Record<string, string | undefined>;
  private shared?: any;

  constructor(
    private readonly types: { type: string }[],
    env: Record<string, string>,
    readonly name = "org/app/test",
  ) {
    this.env = { ...env };
  }

  /** What was printed, but for the lists of what changes in a function's code. */
  get remarks() {
    return this.lines.filter((line) => !/: (files (added|changed|removed)|versions): /.test(line)).join("\n");
  }

  get printed() {
    return this.lines.join("\n");
  }

  /** Makes the calls in `work` one `pulumi` command. Otherwise each call is one. */
  async command<T>(work: () => Promise<T>) {
    this.shared = this.provider();
    try {
      return await work();
    } finally {
      this.shared = undefined;
    }
  }

  /** Returns the step that `up` would take, or throws what a preview would print. */
  preview = async (resource: string, args = {}) =>
    (await this.plan(this.provider(), resource, { preview: true, ...args })).step;

  /** Returns the outputs, with the id. */
  async up(resource: string, args = {}, { replace = false } = {}) {
    const provider = this.provider();
    const old = this.state.get(resource);
    // Under `--replace` the engine checks once, with no old inputs, and asks for no diff.
    let { step, inputs } = old && replace ? { step: "replace", inputs: {} } : await this.plan(provider, resource, args);
    if (old && step === "replace") {
      inputs = await this.check(provider, resource, {}, args);
      await provider.delete(old.id, copy(old.outs));
      this.state.delete(resource);
      step = "create";
    }
    try {
      const { id = old?.id, outs } =
        step === "same"
          ? old!
          : await (step === "create"
              ? provider.create(copy(inputs))
              : provider.update(old!.id, copy(old!.outs), copy(inputs)));
      this.state.set(resource, { id: step === "create" ? id : old!.id, inputs, outs });
      return { ...outs, id };
    } catch (error: any) {
      if (error.id) this.state.set(resource, { id: error.id, inputs, outs: error.properties });
      throw error;
    }
  }

  /** Returns the outputs, or undefined if the object is gone. */
  async refresh(resource: string) {
    const old = this.state.get(resource)!;
    const { id, props, inputs = old.inputs } = await this.provider().read(old.id, copy(old.outs));
    if (id) Object.assign(old, { outs: props, inputs: withoutSecretMarks(inputs) });
    else this.state.delete(resource);
    return props;
  }

  /** The given resources, or else all of them, newest first. */
  async destroy(...resources: string[]) {
    const provider = this.provider();
    for (const resource of resources.length > 0 ? resources : [...this.state.keys()].reverse()) {
      const { id, outs } = this.state.get(resource)!;
      await provider.delete(id, copy(outs));
      this.state.delete(resource);
    }
  }

  async lookUp(query: object) {
    const meta = { type: "nubes.Lookup", urn: "Lookup::look-up", stack: this.name };
    return (await this.provider().read("look-up", { query, __sless: meta })).props.found;
  }

  /** Within `command`, that command's. */
  provider(): any {
    const sources = { config: (key) => this.config[key], env: this.env };
    return this.shared ?? createProvider(new Run(sources, (line) => this.lines.push(line)), this.types);
  }

  private async check(
    provider,
    resource: string,
    olds,
    { secrets, preview, ignored, leaving, isStateUnread, ...args }: any,
  ) {
    const [type, name] = resource.split(" ");
    const hints = {
      programDir: process.cwd(),
      preview,
      ignored,
      leaving,
      entry: isStateUnread ? undefined : this.state.get(resource)?.outs,
    };
    const __sless = { type, urn: `${type}::${name}`, stack: this.name, secrets, ...hints };
    const { inputs, failures } = await provider.check(copy(olds), copy({ ...args, __sless }));
    if (failures.length === 0) return inputs;
    throw new Error(failures.map(({ property, reason }) => (property ? `${property}: ` : "") + reason).join("\n"));
  }

  private async plan(provider, resource: string, args) {
    const old = this.state.get(resource);
    const inputs = await this.check(provider, resource, old?.inputs ?? {}, args);
    if (!old) return { step: "create", inputs };
    const { changes = !isDeepStrictEqual(old.inputs, inputs), replaces } = await provider.diff(
      old.id,
      copy(old.outs),
      copy(inputs),
    );
    return { step: replaces ? "replace" : changes ? "update" : "same", inputs };
  }
}
