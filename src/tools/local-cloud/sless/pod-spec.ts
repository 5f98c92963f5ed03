import type { CloudContext } from "../core/context";
import type { PodSpec } from "../runtimes/container";
import type { Image } from "../runtimes/images";
import type { Workload } from "./objects";

export function podSpecOf(ctx: CloudContext, workload: Workload, image: Image): PodSpec {
  const { kind, namespace, name, spec } = workload;
  // A pod that is not told loads handler.handle.
  const told =
    spec.entrypoint === "handler.handle" || ctx.dialect("sless", "entrypointReaches", (kinds) => kinds.includes(kind));
  const env = ctx.dialect("sless", "expandsVariables", (expands) => (expands ? expanded(spec.env) : { ...spec.env }));
  // Where no kind is told, the fault is in the runtime, which then reads no such variable of the function's own either.
  if (!told && ctx.peekDialect("sless", "entrypointReaches").length === 0) delete env.SLESS_ENTRYPOINT;
  return {
    image,
    env: told ? { ...env, SLESS_ENTRYPOINT: spec.entrypoint } : env,
    memoryMb: spec.memoryMb,
    print: (text) => ctx.log({ namespace, name, text }),
  };
}

/** As the kubelet does it (A36): `$$` is `$`, and `$(NAME)` is a variable that comes earlier, if there is one. */
export function expanded(given: Record<string, string> = {}): Record<string, string> {
  const env = new Map<string, string>();
  for (const [name, value] of Object.entries(given)) {
    const expand = (text: string, other?: string): string => (other === undefined ? "$" : (env.get(other) ?? text));
    env.set(name, value.replace(/\$\$|\$\(([^)]*)\)/g, expand));
  }
  return Object.fromEntries(env);
}
