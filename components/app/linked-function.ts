import * as pulumi from "@pulumi/pulumi";
import * as sless from "../../providers/sless";
import { detectRuntime, SourceError } from "../../src/source";
import { badArgument } from "./errors";
import { linkEnv, type Links } from "./link";

export interface LinkedFunctionArgs extends sless.FunctionArgs {
  /**
   * Databases to reach. `{ reports }` sets `REPORTS_URL`, `_HOST`, `_PORT`, `_NAME`, `_USER` and `_PASSWORD`.
   * The key `db` also sets `DATABASE_URL` and the `PG*` variables.
   */
  link?: Links;
  /** The trigger's name on the platform, which is needed to adopt one. */
  triggerName?: pulumi.Input<string>;
}

type Env = Record<string, pulumi.Input<string>>;

/** Makes a component's function, and returns it with the arguments that its trigger shares. */
export function createLinkedFunction(
  component: pulumi.ComponentResource,
  name: string,
  { link, triggerName, ...args }: LinkedFunctionArgs,
): { fn: sless.Function; triggerArgs: Omit<sless.TriggerArgs, "type"> } {
  const env = link ? withLinks(`${component.constructor.name} "${name}"`, args, link) : args.env;
  const fn = new sless.Function(name, { ...args, env }, { parent: component });
  const { adopt, timeouts, endpoint, namespace } = args;
  return { fn, triggerArgs: { function: fn.name, name: triggerName, adopt, timeouts, endpoint, namespace } };
}

function withLinks(label: string, args: sless.FunctionArgs, links: Links): pulumi.Input<Env> {
  let linked: Env;
  try {
    linked = linkEnv(links, { runtime: runtimeOf(args) });
  } catch (error) {
    throw badArgument(label, "link", (error as Error).message);
  }
  const merge = (own: Env = {}): Env => {
    const clashes = Object.keys(own).filter((name) => Object.hasOwn(linked, name) && own[name] !== undefined);
    if (clashes.length > 0) {
      throw badArgument(
        label,
        "env",
        `\`link\` also sets ${clashes.join(", ")}. Remove it, or give the link another key.`,
      );
    }
    return { ...own, ...linked };
  };
  // Not through `pulumi.output`, where one value that is unknown in preview would hide all the names.
  const { env } = args;
  if (pulumi.Output.isInstance<Env>(env)) return env.apply(merge);
  return env instanceof Promise ? env.then(merge) : merge(env as Env | undefined);
}

/** The function's own `runtime` output comes too late: it exists only once the function has its variables. */
function runtimeOf({ sourceDir, runtime, entrypoint, exclude }: sless.FunctionArgs): pulumi.Input<string> {
  return (
    runtime ??
    pulumi.output({ dir: sourceDir, entrypoint, exclude }).apply((spec) => {
      try {
        return detectRuntime(spec);
      } catch (error) {
        // The function reports this itself, along with its other faults.
        if (error instanceof SourceError || error instanceof TypeError) return "";
        throw error;
      }
    })
  );
}
