// Adds the wrapper (src/pod/server) and the file that sless loads. No hash covers either.
import { readFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { build } from "esbuild";
import type { WrapperSettings } from "../pod/server/node";
import { WRAPPER_MODULE } from "../pod/protocol/wrapper";
import { bridgePython, vacate } from "./bridge";
import { splitEntrypoint } from "./entry";
import { SourceError } from "./files/error";
import type { SourceFile } from "./files/folder";
import type { Prepared } from "./prepared";

const WRAPPERS = join(dirname(require.resolve("pulumi-sless/package.json")), "src/pod/server");
const NODE_WRAPPER = "_sless_wrapper.cjs";

interface Wrapping {
  /** The user's. */
  entrypoint: string;
  /** Its file in the user's folder. */
  file: string;
  uploadId: string;
  tokenHash?: string;
  /** An entrypoint that sless still has for this function, and that must lead to the wrapper too. */
  formerEntrypoint?: string;
}

let nodeWrapper: Uint8Array | undefined;

export function wrapPython(
  { shipped, module }: Prepared,
  { entrypoint, uploadId, tokenHash = "", formerEntrypoint }: Wrapping,
): SourceFile[] {
  const settings = [module, splitEntrypoint(entrypoint).name, uploadId, tokenHash].map((text) => JSON.stringify(text));
  const entry = `import os, sys
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
import _sless_wrapper
handle = _sless_wrapper.start(${settings.join(", ")})
`;
  return unique([
    ...(formerEntrypoint ? bridgePython(shipped, formerEntrypoint) : shipped),
    { path: `${WRAPPER_MODULE}.py`, bytes: Buffer.from(entry) },
    { path: "_sless_wrapper.py", bytes: readFileSync(join(WRAPPERS, "python.py")) },
  ]);
}

export async function wrapNode(
  prepared: Prepared,
  { entrypoint, file, formerEntrypoint, ...builtIn }: Wrapping,
): Promise<SourceFile[]> {
  const former = formerEntrypoint ? splitEntrypoint(formerEntrypoint) : undefined;
  const { shipped, module } = former ? vacate(prepared, `${former.module}.js`) : prepared;
  const hasSourceMap = Buffer.from(shipped.find(({ path }) => path === module)!.bytes).includes(
    "//# sourceMappingURL=",
  );
  const { name } = splitEntrypoint(entrypoint);
  const settings: WrapperSettings = { ...builtIn, name, file: module, shownFile: file, hasSourceMap };

  const entryAt = (path: string, exported: string): SourceFile => {
    const wrapper = JSON.stringify(`./${posix.relative(posix.dirname(`/${path}`), `/${NODE_WRAPPER}`)}`);
    const call = `wrapper.wrap(${JSON.stringify(settings)})`;
    const text = isInEsPackage(path, shipped)
      ? `import wrapper from ${wrapper};\nconst wrapped = ${call};\nexport { wrapped as ${exported} };\n`
      : `const wrapper = require(${wrapper});\nexports.${exported} = ${call};\n`;
    return { path, bytes: Buffer.from(text) };
  };
  return unique([
    ...shipped,
    ...(former ? [entryAt(`${former.module}.js`, former.name)] : []),
    entryAt(`${WRAPPER_MODULE}.js`, "handle"),
    { path: NODE_WRAPPER, bytes: (nodeWrapper ??= await buildNodeWrapper()) },
  ]);
}

async function buildNodeWrapper(): Promise<Uint8Array> {
  const { outputFiles } = await build({
    absWorkingDir: WRAPPERS,
    entryPoints: ["./node.ts"],
    bundle: true,
    platform: "node",
    target: "node20",
    // Not the tsconfig.json of whichever project this package is installed in.
    tsconfigRaw: { compilerOptions: { strict: true } },
    write: false,
  });
  return outputFiles[0]!.contents;
}

/** As Node decides it: by the nearest package.json. */
function isInEsPackage(path: string, files: SourceFile[]): boolean {
  const manifest = files.find((file) => file.path === posix.join(posix.dirname(path), "package.json"));
  if (!manifest) return path.includes("/") && isInEsPackage(posix.dirname(path), files);
  try {
    return (JSON.parse(new TextDecoder().decode(manifest.bytes)) as { type?: string }).type === "module";
  } catch {
    // The build reports it.
    return false;
  }
}

function unique(files: SourceFile[]): SourceFile[] {
  const paths = new Set<string>();
  for (const { path } of files) {
    if (paths.has(path))
      throw new SourceError("sourceDir", `The upload needs the name "${path}". Rename or exclude that file.`);
    paths.add(path);
  }
  return files;
}
