// Has `import` load the upload's compiled modules.
import type { LoadHook, ResolveHook } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { CompiledModule } from "../protocol/modules";
import { guessed, moduleAt, recorded } from "./table";

const pathOf = (url = ""): string => (url.startsWith("file:") ? fileURLToPath(url) : url);

export const resolve: ResolveHook = async (specifier, context, next) => {
  const [path, parent] = [pathOf(specifier), pathOf(context.parentURL)];
  const found = (file: string) => ({ url: pathToFileURL(file).href, shortCircuit: true });
  const known = recorded(specifier, parent);
  if (known) return found(known);
  try {
    return await next(specifier, context);
  } catch (error) {
    const file = guessed(path, parent);
    if (file) return found(file);
    throw error;
  }
};

export const load: LoadHook = (url, context, next) => {
  const file = pathOf(url);
  const module = moduleAt(file);
  if (!module || (module.code === undefined && !file.endsWith(".json"))) return next(url, context);
  return { format: "module", source: module.isEsModule ? module.code : facadeOf(file, module), shortCircuit: true };
};

/** Leads to the copy that `require` has, so that the module exists once. */
function facadeOf(file: string, { names = [], stars = [] }: CompiledModule): string {
  const quoted = JSON.stringify;
  return [
    `import { createRequire } from "node:module";`,
    `const loaded = createRequire(${quoted(file)})(${quoted(file)});`,
    `export default loaded?.[Symbol.toStringTag] === "Module" ? loaded.default : loaded;`,
    ...names.map((name, at) => `const $${at} = loaded[${quoted(name)}]; export { $${at} as ${quoted(name)} };`),
    ...stars.map((specifier) => `export * from ${quoted(specifier)};`),
  ].join("\n");
}
