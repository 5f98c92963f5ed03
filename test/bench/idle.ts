// The engine's own cost: programs whose resources do nothing.
import { median, openStack, seconds } from "./setup";

interface Size {
  resources: number;
  components?: number;
  /** Of a TypeScript project to match. The program is then TypeScript too, as compiling it is the engine's work. */
  tsconfig?: string;
  /** Properties to declare and leave empty. The SDK captures four stack traces for each. */
  properties?: string[];
}

export function idleStack({ resources, components = 0, tsconfig, properties = [] }: Size) {
  // A constant, as ours is. A `pulumi.dynamic.Resource` would add the time to serialise its provider.
  const __provider = `exports.handler = () => ({ create: async () => ({ id: "idle", outs: {} }) });`;
  const program = `
    class Idle extends pulumi.CustomResource {}
    const props = { ${properties.map((name) => `${name}: undefined, `).join("")}__provider: ${JSON.stringify(__provider)} };
    for (let i = 0; i < ${resources}; i++) new Idle("pulumi-nodejs:dynamic:Resource", "idle" + i, { ...props });
    for (let i = 0; i < ${components}; i++) new pulumi.ComponentResource("bench:index:Idle", "idle" + i);`;
  const files: Record<string, string> = tsconfig
    ? {
        "main.ts": `import * as pulumi from "@pulumi/pulumi";${program}`,
        "package.json": '{ "main": "main.ts" }',
        "tsconfig.json": tsconfig.replace("index.ts", "main.ts"),
      }
    : { "main.js": `const pulumi = require("@pulumi/pulumi");${program}`, "package.json": '{ "main": "main.js" }' };
  return openStack({ files });
}

/** The median of three rounds. */
export async function engineSeconds(size: Size): Promise<{ up: number; destroy: number }> {
  using stack = await idleStack(size);
  const [ups, destroys]: number[][] = [[], []];
  while (ups.length < 3) {
    ups.push(await seconds(stack.up));
    destroys.push(await seconds(stack.destroy));
  }
  return { up: median(ups), destroy: median(destroys) };
}
