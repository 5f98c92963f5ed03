import * as pulumi from "@pulumi/pulumi";
import * as sless from "../../providers/sless";
import { startOf } from "../../providers/sless/function/resource";
import type { ArgumentNames, Component } from "./component";
import { linkEnv, type Links } from "./link";

/** The arguments that `HttpFunction` and `CronFunction` share. */
export interface LinkedFunctionArgs extends Omit<sless.FunctionArgs, "probe" | "command"> {
  /**
   * What it uses. A database or login `{ reports }` sets `REPORTS_URL`, `_HOST`, `_PORT`, `_NAME`, `_USER` and
   * `_PASSWORD`, and under the key `db` also `DATABASE_URL` and the `PG*` variables. A function or service sets
   * `KEY_URL`, and a bucket `KEY_BUCKET` and `KEY_ENDPOINT`.
   */
  link?: Links;
  /** The trigger's name on the platform, which is needed to adopt one. */
  triggerName?: pulumi.Input<string>;
}

type Internal = "code" | "task" | "isPrivate" | "unpublished";

/** @internal */
export const FUNCTION_ARGUMENTS: ArgumentNames<Omit<LinkedFunctionArgs, Internal>> = {
  name: true,
  adopt: true,
  onDelete: true,
  timeouts: true,
  endpoint: true,
  namespace: true,
  sourceDir: true,
  runtime: true,
  allowUnknownRuntime: true,
  entrypoint: true,
  build: true,
  wrapper: true,
  memoryMb: true,
  timeoutSec: true,
  env: true,
  literalEnv: true,
  exclude: true,
  link: true,
  triggerName: true,
};

type Env = Record<string, pulumi.Input<string>>;

/** A component's arguments that are its trigger's, by their name there. The function's pods need `probe` too. */
const OF_TRIGGER = new Map([
  ["triggerName", "name"],
  ["schedule", "schedule"],
  ["probe", "probe"],
]);

/** Makes a component's function, and its trigger. */
export function createLinkedFunction(
  component: Component,
  name: string,
  { link, triggerName, ...args }: LinkedFunctionArgs & Pick<sless.FunctionArgs, "command">,
  triggerArgs: Pick<sless.TriggerArgs, "type" | "schedule" | "probe">,
): { fn: sless.Function; trigger: sless.Trigger } {
  const variables = link && withLinks(component, args, link);
  const fn = new sless.Function(
    name,
    { ...args, ...variables, probe: triggerArgs.probe },
    component.childOptions((argument) => (OF_TRIGGER.has(argument) && argument !== "probe" ? undefined : argument)),
  );
  const { adopt, onDelete, timeouts, endpoint, namespace } = args;
  const trigger = new sless.Trigger(
    name,
    { ...triggerArgs, function: fn, name: triggerName, adopt, onDelete, timeouts, endpoint, namespace },
    component.childOptions((argument) => OF_TRIGGER.get(argument)),
  );
  return { fn, trigger };
}

/** `env` with the variables of `links`. */
export function withLinks(
  component: Component,
  args: sless.FunctionArgs,
  links: Links,
): Pick<sless.FunctionArgs, "env" | "literalEnv"> {
  let linked: Env;
  try {
    linked = linkEnv(links, { runtime: runtimeOf(args), wrapper: args.wrapper });
  } catch (error) {
    throw component.badArgument("link", (error as Error).message);
  }
  const merge = (own: Env = {}): Env => {
    const clashes = Object.keys(own).filter((name) => Object.hasOwn(linked, name) && own[name] !== undefined);
    if (clashes.length > 0) {
      throw component.badArgument(
        "env",
        `\`link\` also sets ${clashes.join(", ")}. Remove it, or give the link another key.`,
      );
    }
    return { ...own, ...linked };
  };
  // Not through `pulumi.output`, where one value that is unknown in preview would hide all the names.
  const { env } = args;
  // Nobody can have doubled a "$" in a linked password.
  const literalEnv = pulumi.output(args.literalEnv).apply((own = []) => Object.keys(linked).concat(own));
  if (pulumi.Output.isInstance<Env>(env)) return { env: env.apply(merge), literalEnv };
  return { env: env instanceof Promise ? env.then(merge) : merge(env as Env | undefined), literalEnv };
}

/** The function's own `runtime` output comes too late: it exists only once the function has its variables. */
function runtimeOf(args: sless.FunctionArgs): pulumi.Input<string> {
  // A Go program runs in Node's image, and its drivers are not Node's.
  return pulumi
    .all([args.runtime, startOf(args)])
    .apply(([given, start]) => (start?.isGo ? "go" : (given ?? start?.runtime ?? "")));
}
