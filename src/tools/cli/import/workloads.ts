// A state's sless functions. Adopting one uploads a folder and sets every variable, and the program can have neither the
// folder, which the state does not hold, nor the values, which are secrets. So each is a comment for the user to complete.
import { z } from "zod";
import type { Json } from "../../../clients/nubes/wire";

const maybe = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);

/** The provider is not public, so its attributes are taken to have the API's names. */
const Attributes = z.object({
  name: z.string().catch(""),
  runtime: maybe(z.string()),
  entrypoint: maybe(z.string()),
  memory_mb: maybe(z.number()),
  timeout_sec: maybe(z.number()),
  env_vars: z.record(z.string(), z.unknown()).transform(Object.keys).catch([]),
});

export type Workload = z.infer<typeof Attributes> & { type: "Function" | "Service" };

export function workloadOf(type: "sless_function" | "sless_service", attributes: Json): Workload {
  return { ...Attributes.parse(attributes), type: type === "sless_function" ? "Function" : "Service" };
}

const HEAD = `
// Adopting these uploads their code. Fill in each folder and value, and import sless from "pulumi-sless".
// With wrapper: false, a handler goes on getting the platform's own event.
`;

export function writeWorkloads(workloads: Workload[]): string {
  return workloads.length > 0 ? HEAD + workloads.map(writeWorkload).join("") : "";
}

function writeWorkload({ type, name, runtime, entrypoint, memory_mb, timeout_sec, env_vars }: Workload): string {
  const args = { name, adopt: true, wrapper: false, runtime, entrypoint, memoryMb: memory_mb, timeoutSec: timeout_sec };
  const lines = [
    `new sless.${type}(${literal(name)}, {`,
    ...Object.entries(args).flatMap(([key, value]) => (value === undefined ? [] : `  ${key}: ${literal(value)},`)),
    "  sourceDir: …,",
    ...(env_vars.length > 0 ? ["  env: {", ...env_vars.map((variable) => `    ${literal(variable)}: …,`), "  },"] : []),
    "});",
  ];
  return ["//", ...lines.map((line) => `// ${line}`), ""].join("\n");
}

/** JSON leaves two characters as they are that would end a comment. */
function literal(value: unknown): string {
  return JSON.stringify(value).replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`);
}
