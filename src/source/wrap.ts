// Puts the wrapper (src/runtime/wrapper) where the platform looks for the entrypoint. No hash covers any of this.
import { readFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { build } from "esbuild";
import type { WrapperSettings } from "../runtime/wrapper/node";
import { SourceError } from "./error";
import type { SourceFile } from "./folder";
import type { Prepared } from "./prepared";

const WRAPPERS = join(dirname(require.resolve("pulumi-sless/package.json")), "src/runtime/wrapper");
const NODE_WRAPPER = "_sless_wrapper.cjs";
const PYTHON_WRAPPER = "_sless_wrapper.py";

const JAVASCRIPT = /\.[cm]?js$/;
const RELATIVE_IMPORT = /(?<=\b(?:require\s*\(|import\s*\(?|from)\s*(["'`]))\.\.?(?:\/[^"'`\n]*)?(?=\1)/g;

interface Wrapping {
  entrypoint: string;
  /** The entrypoint's file in the user's folder. */
  file: string;
  uploadId: string;
  tokenHash?: string;
}

let nodeWrapper: Uint8Array | undefined;

const textOf = (file: SourceFile): string => Buffer.from(file.bytes).toString();
const nameIn = (entrypoint: string): string => entrypoint.slice(entrypoint.lastIndexOf(".") + 1);
const beside = (path: string, name: string): string => posix.join(posix.dirname(path), name);

/** Appended to the user's file, which so keeps its name, its lines and its place among the modules. */
export function wrapPython(
  { shipped, module }: Prepared,
  { entrypoint, uploadId, tokenHash = "" }: Wrapping,
): SourceFile[] {
  const name = JSON.stringify(nameIn(entrypoint));
  const ending = `

# Added by pulumi-sless.
import os as _sless_os, runpy as _sless_runpy
globals()[${name}] = _sless_runpy.run_path(
    _sless_os.path.join(_sless_os.path.dirname(__file__), "${PYTHON_WRAPPER}"), run_name="_sless_wrapper"
)["wrap"](globals(), ${name}, "${uploadId}", "${tokenHash}")
`;
  return unique([
    ...shipped.map((file) => (file.path === module ? appended(file, ending) : file)),
    { path: beside(module, PYTHON_WRAPPER), bytes: readFileSync(join(WRAPPERS, "python.py")) },
  ]);
}

/** The platform loads `<module>.js`, so that file becomes two lines that call the wrapper, and the user's moves aside. */
export async function wrapNode(
  { shipped, module }: Prepared,
  { entrypoint, file, ...builtIn }: Wrapping,
): Promise<SourceFile[]> {
  const name = nameIn(entrypoint);
  const place = `${entrypoint.slice(0, -name.length)}js`;
  const hasSourceMap = textOf(shipped.find(({ path }) => path === module)!).includes("//# sourceMappingURL=");
  const moved = module === place ? place.replace(/js$/, "unwrapped.js") : module;
  const settings: WrapperSettings = { ...builtIn, name, file: posix.basename(moved), shownFile: file, hasSourceMap };

  const call = `wrapper.wrap(${JSON.stringify(settings)})`;
  const entry = isInEsPackage(place, shipped)
    ? `import wrapper from "./${NODE_WRAPPER}";\nconst wrapped = ${call};\nexport { wrapped as ${name} };\n`
    : `const wrapper = require("./${NODE_WRAPPER}");\nexports.${name} = ${call};\n`;

  const moveAside = (original: SourceFile): SourceFile => {
    const redirected = redirectImports(original, place, moved);
    if (original.path !== place) return redirected;
    // With this line, stack traces name the file as the user knows it.
    const isNamed = hasSourceMap || textOf(original).includes("\n//# sourceURL=");
    return { ...appended(redirected, isNamed ? "" : `\n//# sourceURL=${encodeURI(place)}\n`), path: moved };
  };
  return unique([
    ...(moved === module ? shipped : shipped.map(moveAside)),
    { path: place, bytes: Buffer.from(entry) },
    { path: beside(place, NODE_WRAPPER), bytes: (nodeWrapper ??= await buildNodeWrapper()) },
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

/** A file that imports the handler's, say for its pool, must get the user's module and not the wrapper. */
function redirectImports(file: SourceFile, from: string, to: string): SourceFile {
  if (!JAVASCRIPT.test(file.path)) return file;
  // Latin-1 gives every byte back as it was.
  const text = Buffer.from(file.bytes).toString("latin1");
  const redirected = text.replace(RELATIVE_IMPORT, (specifier) => {
    const target = beside(file.path, Buffer.from(specifier, "latin1").toString());
    if (![target, `${target}.js`, posix.join(target, "index.js")].includes(from)) return specifier;
    return Buffer.from(`./${posix.relative(posix.dirname(`/${file.path}`), `/${to}`)}`).toString("latin1");
  });
  return redirected === text ? file : { ...file, bytes: Buffer.from(redirected, "latin1") };
}

/** As Node decides it: by the nearest package.json. */
function isInEsPackage(path: string, files: SourceFile[]): boolean {
  const manifest = files.find((file) => file.path === beside(path, "package.json"));
  if (!manifest) return path.includes("/") && isInEsPackage(posix.dirname(path), files);
  try {
    return (JSON.parse(new TextDecoder().decode(manifest.bytes)) as { type?: string }).type === "module";
  } catch {
    // The build reports it.
    return false;
  }
}

function appended(file: SourceFile, text: string): SourceFile {
  return { ...file, bytes: Buffer.concat([file.bytes, Buffer.from(text)]) };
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
