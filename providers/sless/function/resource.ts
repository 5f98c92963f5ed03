import * as pulumi from "@pulumi/pulumi";
import { codeOf, detectStart, detectWrongRuntime } from "../../../src/artifact";
import type { TaskKind } from "../../../src/pod/protocol/command";
import type { Fields } from "../../core/fields";
import { halt } from "../../core/halt";
import type { KeepArgs } from "../../core/keep";
import { type Provider, providerOf } from "../../core/provider-resource";
import { PerProgram, Registry } from "../../core/registry";
import { Resource, type Shape } from "../../core/resource";
import { typeTest } from "../../core/type-test";
import type { ProbeArgs, SlessArgs } from "../shared/args";
import { workloadFields } from "./fields";

/** A command that makes some of a function's files, such as a compiler's. */
export interface BuildArgs {
  /** A shell command. It runs in `sourceDir`, with the programs of `node_modules` on its PATH. */
  command: pulumi.Input<string>;
  /** The folders or files in `sourceDir` that it makes. They go up, though git ignores them. */
  output: pulumi.Input<string | pulumi.Input<string>[]>;
}

/** The arguments of a {@link Function}. */
export interface FunctionArgs extends SlessArgs, KeepArgs {
  /**
   * The folder with the code, relative to the program's folder. Its `handler.*` exports a function `handle`, or an app:
   * a fetch handler (Hono), a request listener (Express, Koa, Fastify), or a WSGI or ASGI `app` (Flask, FastAPI).
   * A web app with no such file starts by `command`.
   */
  sourceDir: pulumi.Input<string>;
  /**
   * "nodejs20", "python3.11" or "go1.21". Giving it also says that the code runs on that version, whatever its `engines`,
   * `.nvmrc`, `requires-python` or `.python-version` say. A Go program needs none: it is compiled, and runs in Node's image.
   * @default by the handler's file (handler.js, handler.ts, handler.py or handler.go), or by the command and its folder
   */
  runtime?: pulumi.Input<string>;
  /** Lets through a runtime that this package does not know yet. */
  allowUnknownRuntime?: pulumi.Input<boolean>;
  /**
   * The handler, as `module.function`.
   * @default "handler.handle"
   */
  entrypoint?: pulumi.Input<string>;
  /**
   * A shell command that starts a web server on `$PORT`, in place of a handler. It runs at the top of the folder, with
   * the installed packages' programs on its PATH, and nothing is compiled for it. It is for Node, Python and Go, and needs
   * an HTTP trigger. It goes into the upload, so it cannot be a secret: name a variable of `env` in it.
   * @default with no handler's file and no `entrypoint`, the `web` line of a Procfile, or else package.json's `start`, or else the Go program
   */
  command?: pulumi.Input<string>;
  /**
   * Runs on this machine before the folder is read: once in each preview and each update, and under `dev` at each save.
   * Its output is shown, and its failure fails the preview. It gets neither `env` nor the platform's tokens. Code that
   * starts in a git-ignored product of its "build" script needs it, or `false`, which says that it is built already.
   *
   * @example
   * ```ts
   * new sless.Function("api", { sourceDir: "./api", build: { command: "npm run build", output: "dist" } });
   * ```
   */
  build?: pulumi.Input<BuildArgs | false>;
  /**
   * With `false`, the folder goes up as it is, and the handler gets the platform's own event. It is for handlers that
   * were written for that event. Such a function takes no `command`, TypeScript or `access: "linked"`.
   * @default true
   */
  wrapper?: pulumi.Input<boolean>;
  /**
   * The memory limit of each pod, in MiB, from 1 to 4096.
   * @default 128, or 512 for an app that starts by a command
   */
  memoryMb?: pulumi.Input<number>;
  /**
   * How long one call may take, in seconds, from 1 to 900.
   * @default 30
   */
  timeoutSec?: pulumi.Input<number>;
  /**
   * Environment variables. A change restarts the pods, and uploads nothing. Build a value from an Output with
   * `pulumi.interpolate`. Values are secrets in the state, and reach the code as they are written. Functions on `go1.21`, and those
   * with `wrapper: false`, cannot take one with `$$` or `$(NAME)`. `PULUMI_SLESS_OWNER`, `PULUMI_SLESS_STAMP`, `PULUMI_SLESS_RUN_KEY`,
   * `PULUMI_SLESS_ROUTE`, `PULUMI_SLESS_PROBE`, `PULUMI_SLESS_TIMEOUT` and `PULUMI_SLESS_HOLD` are reserved.
   */
  env?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /**
   * The names of variables whose `$$` or `$(NAME)` is meant as written. It is needed for one `up`, and only where such
   * a value was deployed by an earlier release or by hand: Kubernetes may have been expanding it, so preview asks.
   */
  literalEnv?: pulumi.Input<pulumi.Input<string>[]>;
  /** gitignore patterns, applied after `.gitignore` and `.slessignore`. One that starts with `!` brings a file back. */
  exclude?: pulumi.Input<pulumi.Input<string>[]>;
  /** @internal Code that this package makes, in place of `sourceDir` and the arguments that go with it. */
  code?: pulumi.Input<{ kind: string; dir?: string; seedFile?: string }>;
  /** @internal Its `command` runs to its end. */
  task?: TaskKind;
  /** @internal */
  isPrivate?: true;
  /** @internal Its HTTP trigger's, for the pods. */
  probe?: pulumi.Input<boolean | ProbeArgs>;
  /** @internal The program gives it no HTTP trigger. */
  unpublished?: pulumi.Input<boolean | undefined>;
}

/** @internal */
export const workloadShape: Shape<FunctionArgs, typeof workloadFields> = {
  type: "sless.Function",
  fields: workloadFields,
  outputs: {
    runtime: "plain",
    entrypoint: "plain",
    codeHash: "plain",
    artifact: "plain",
    imageRef: "plain",
    phase: "plain",
    revision: "plain",
    token: "secret",
    wrapperKey: "secret",
  },
};

/** What functions and services have in common. */
export abstract class Workload extends Resource {
  /** The runtime, whether it was given or told by the code. */
  declare readonly runtime: pulumi.Output<string>;
  /** The handler, as `module.function`. For an app that starts by a command, it is the wrapper's own. */
  declare readonly entrypoint: pulumi.Output<string>;
  /** SHA-256 over the paths, contents and executable bits of the code that was last built. */
  declare readonly codeHash: pulumi.Output<string>;
  /** The image that runs. Opaque: it does not identify a version of the code. */
  declare readonly imageRef: pulumi.Output<string | undefined>;
  /** The build's phase, which is "Ready" after an `up` that succeeded. */
  declare readonly phase: pulumi.Output<string>;
  /** @internal Its `hash` covers all that was last built. */
  declare readonly artifact: pulumi.Output<{ hash: string }>;
  /** @internal Changes whenever the pods do. */
  declare readonly revision: pulumi.Output<string>;
  /** @internal Of a private function. */
  declare readonly token: pulumi.Output<string | undefined>;
  /** @internal Of a build with the wrapper. */
  declare readonly wrapperKey: pulumi.Output<string | undefined>;

  protected constructor(
    shape: Omit<Shape, "fields"> & { fields: Fields },
    name: string,
    args: FunctionArgs,
    opts?: pulumi.CustomResourceOptions,
  ) {
    haltIfWrongRuntime(`${shape.type} "${name}"`, args, opts);
    super(shape, name, args, opts);
  }
}

const declared = new Registry<Function>();
/** What the program's HTTP triggers give as their `function`. */
const published = new PerProgram<unknown, true>();

/**
 * Code that the platform builds and runs. A `Trigger` gives it a URL or a schedule, and a `Job` runs it once. Only a
 * change of the code, the entrypoint or the runtime builds it. After a failed build, the next `up` builds again. Each
 * step may take 10 minutes by default.
 *
 * Without an HTTP trigger it must have no URL. If the platform gives it one, `up` deletes the function and fails.
 *
 * @example
 * ```ts
 * const api = new sless.Function("api", { sourceDir: "./api", memoryMb: 256, env: { MODE: "live" } });
 * new sless.Trigger("api", { function: api, type: "http" });
 * ```
 */
export class Function extends Workload {
  /** Whether the value is of this class, as a policy asks. Its type token is `pulumi-nodejs:dynamic/sless:Function`. */
  static override readonly isInstance = typeTest<Function>("pulumi-nodejs:dynamic/sless:Function");

  /** @internal Unlike `token`, it is plainly absent from a public function, in a preview too. */
  readonly privateToken?: pulumi.Output<string>;
  readonly #args: FunctionArgs;

  constructor(name: string, args: FunctionArgs, opts?: pulumi.CustomResourceOptions) {
    const triggers = published.current;
    const references: unknown[] = [args?.name];
    // Its trigger is declared further down.
    const unpublished = Promise.resolve().then(() => (references.some((one) => triggers.has(one)) ? undefined : true));
    const inputs: FunctionArgs = { ...args, unpublished };
    const lasting = args?.isPrivate && { token: ["isPrivate"] };
    const unread = [...(args?.isPrivate ? [] : ["token"]), ...(args?.code || args?.task ? [] : ["artifact"])];
    super({ ...workloadShape, unread, lasting, buildsEarly: !args?.code }, name, inputs, opts);
    this.#args = args;
    references.push(this, this.name);
    if (args?.isPrivate) this.privateToken = this.token as pulumi.Output<string>;
    declared.add(this, args?.name, [args?.endpoint, args?.namespace, providerOf(opts)]);
  }

  /** @internal Unlike `artifact`, it is known in the first preview too. */
  startsByCommand(): pulumi.Output<boolean> | undefined {
    return this.#args?.code ? undefined : startOf(this.#args).apply((start) => start?.hasCommand === true);
  }
}

/**
 * A preview's check refuses the wrong runtime in time. But in an `up` with no preview, a function is checked
 * only once the database that it links has been made.
 */
function haltIfWrongRuntime(label: string, args: FunctionArgs, opts?: pulumi.CustomResourceOptions): void {
  if (pulumi.runtime.isDryRun() || opts?.ignoreChanges?.includes("sourceDir")) return;
  const { sourceDir, runtime, entrypoint, command, wrapper, exclude } = args ?? {};
  const isPlain = [entrypoint, command, wrapper, exclude].flat().every((value) => typeof value !== "object");
  if (typeof sourceDir !== "string" || !isPlain) return;
  const given = { sourceDir, runtime, entrypoint, command, wrapper, exclude } as pulumi.Unwrap<FunctionArgs>;
  const reason = detectWrongRuntime(codeOf(given));
  if (reason) halt(new pulumi.RunError(`${label}: runtime: ${reason}`));
}

/** @internal How a function with these arguments will start. Undefined for code at fault, which the function reports. */
export function startOf(args: FunctionArgs): pulumi.Output<ReturnType<typeof detectStart>> {
  const { sourceDir, runtime, entrypoint, command, task, build, wrapper, exclude } = args ?? {};
  const given = pulumi.output({ sourceDir, runtime, entrypoint, command, task, build, wrapper, exclude });
  return given.apply((known) => detectStart(codeOf(known)));
}

/** @internal A function whose code this package makes. */
export function createRunner(
  name: string,
  args: Omit<FunctionArgs, "sourceDir">,
  opts: pulumi.CustomResourceOptions,
): Function {
  return new Function(name, args as FunctionArgs, opts);
}

/** @internal Notes that a function is meant to have a URL. */
export function notePublished(reference: unknown): void {
  if (reference !== undefined) published.current.set(reference, true);
}

/** @internal The arguments of a trigger or a job, tied to its function if the program declares that. */
export function tiedToFunction<A extends SlessArgs & { function: unknown }>(
  args: A,
  given?: pulumi.CustomResourceOptions,
): { args: A; opts: pulumi.CustomResourceOptions; target: Promise<Function | undefined> } {
  const [endpoint, namespace, ofFunction] = declared.scopeOf(args?.function) ?? [];
  const place = { endpoint: args?.endpoint ?? endpoint, namespace: args?.namespace ?? namespace };
  const provider = providerOf(given) ?? (ofFunction as Provider | undefined);
  const opts = { ...given, ...(provider && { provider }) };
  const target = declared.find(args?.function, [place.endpoint, place.namespace, provider]);
  return { args: { ...args, ...place, function: target.then((found) => found?.name ?? args?.function) }, opts, target };
}
