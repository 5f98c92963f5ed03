// Most of what a monorepo's functions import is the same siblings. So they take turns in one esbuild context, which
// parses a file again only if it has changed.
import { Mutex } from "async-mutex";
import { type BuildContext, type BuildOptions, context, type Metafile, type OutputFile, type Plugin } from "esbuild";

export interface Bundle {
  metafile: Metafile;
  outputFiles: OutputFile[];
}

/** A context's entry point is fixed, so it is a module of ours that requires the one whose turn it is. */
const STAND_IN = "stand-in";

/** An open context keeps the process alive. The engine checks one function after another, with far less between them. */
const IDLE_MS = 500;

const bundlers = new Map<string, SharedBundler>();

/** `entry` is absolute, and so are the paths in the result. `options` have no plugins and no entry points. */
export function bundleInTurn(entry: string, options: BuildOptions): Promise<Bundle> {
  const key = JSON.stringify(options);
  if (!bundlers.has(key)) bundlers.set(key, new SharedBundler(options, () => bundlers.delete(key)));
  return bundlers.get(key)!.bundle(entry);
}

class SharedBundler {
  private readonly context: Promise<BuildContext>;
  private readonly turn = new Mutex();
  private entry = "";
  private closing?: NodeJS.Timeout;

  constructor(
    options: BuildOptions,
    private readonly onClose: () => void,
  ) {
    const standIn: Plugin = {
      name: STAND_IN,
      setup: (bundler) => {
        bundler.onResolve({ filter: /^stand-in:$/ }, () => ({ path: "entry", namespace: STAND_IN }));
        bundler.onLoad({ filter: /./, namespace: STAND_IN }, () => ({
          contents: `require(${JSON.stringify(this.entry)});`,
          resolveDir: options.absWorkingDir,
        }));
      },
    };
    this.context = context({ ...options, entryPoints: [`${STAND_IN}:`], plugins: [standIn], absPaths: ["metafile"] });
  }

  bundle(entry: string): Promise<Bundle> {
    return this.turn.runExclusive(async () => {
      clearTimeout(this.closing);
      this.entry = entry;
      try {
        return withoutStandIn((await (await this.context).rebuild()) as Bundle);
      } finally {
        this.closing = setTimeout(() => this.close(), IDLE_MS);
      }
    });
  }

  private close(): void {
    this.onClose();
    // One that could not be opened has failed its callers.
    this.context.then((open) => open.dispose()).catch(() => {});
  }
}

function withoutStandIn({ metafile, outputFiles }: Bundle): Bundle {
  const output = Object.values(metafile.outputs)[0]!;
  const { [output.entryPoint!]: standIn, ...inputs } = metafile.inputs;
  output.entryPoint = standIn!.imports[0]!.path;
  return { metafile: { ...metafile, inputs }, outputFiles };
}
