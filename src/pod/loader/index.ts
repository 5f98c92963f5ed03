// Has `require` load the upload's compiled modules. src/artifact/node/compile bundles it into the uploads that have any.
import { existsSync } from "node:fs";
import Module, { register, syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import threads from "node:worker_threads";
import { RESOLVER } from "../protocol/modules";
import { guessed, moduleAt, recorded, table } from "./table";

interface Loading {
  filename?: string | null;
  require(path: string): { resolve(name: string): string };
  _compile(code: string, file: string, format: string): void;
}

const internals = Module as unknown as {
  _resolveFilename: (specifier: string, parent?: Loading, ...rest: unknown[]) => string;
  _extensions: Record<string, (module: Loading, file: string) => void>;
};
const { _resolveFilename: resolveFilename, _extensions: extensions } = internals;

internals._resolveFilename = function (specifier, parent, ...rest) {
  const from = parent?.filename ?? "/";
  try {
    return recorded(specifier, from) ?? resolveFilename.call(this, specifier, parent, ...rest);
  } catch (error) {
    // What was an `import` is now a `require`, and a package may list a file under "import" alone.
    const wasImport = (error as NodeJS.ErrnoException).code === "ERR_PACKAGE_PATH_NOT_EXPORTED" && moduleAt(from)?.code;
    const found = wasImport ? parent!.require(resolverFor(from)).resolve(specifier) : guessed(specifier, from);
    if (found) return found;
    throw error;
  }
};

function resolverFor(path: string): string {
  const beside = join(dirname(path), RESOLVER);
  return existsSync(beside) || dirname(path) === path ? beside : resolverFor(dirname(path));
}

// Node gives it the files of every ending that it does not know, too.
const loadScript = extensions[".js"]!;
extensions[".js"] = (module, file) => {
  const { code, isEsModule } = moduleAt(file) ?? {};
  if (code === undefined) return loadScript(module, file);
  if (!isEsModule) return module._compile(code, file, "commonjs");
  const message = `${file} is part of an app with top-level await, so it must be loaded with import().`;
  throw Object.assign(new Error(message), { code: "ERR_REQUIRE_ASYNC_MODULE" });
};

process.setSourceMapsEnabled(true);

if (table.needsHooks) {
  register(pathToFileURL(join(__dirname, "hooks.cjs")));
  // It passes over TypeScript unless it knows the runner.
  process.env.FASTIFY_AUTOLOAD_TYPESCRIPT ??= "1";

  const preload = `--import=${pathToFileURL(__filename).href}`;
  // For child_process.fork.
  if (!process.execArgv.includes(preload)) process.execArgv.push(preload);
  threads.Worker = class Worker extends threads.Worker {
    constructor(file: string | URL, options?: threads.WorkerOptions) {
      super(file, { ...options, execArgv: [...(options?.execArgv ?? []), preload] });
    }
  };
  syncBuiltinESMExports();
}
