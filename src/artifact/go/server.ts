// A Go program that listens on $PORT. It is compiled here, and the Node wrapper runs it as a command.
import { rootCertificates } from "node:tls";
import { readFiles, type SourceFile } from "../files/folder";
import { wrap } from "../node/wrap";
import type { Build, BuildRequest } from "../shared/builder";
import { packProject, type Project } from "../shared/project";
import { packWrapped } from "../shared/wrapped";
import { BINARIES_VARIABLE, type GoProgram, pathInPod } from "../start/go";
import { sourcesOf } from "./sources";
import { ownTarget, Toolchain } from "./toolchain";

const BINARIES = "_sless_go/bin";
const AUTHORITIES = "_sless_go/certs";
/** What is in the binary already, and what would have the platform's build install packages for Node. */
const STAYS_HERE = /\.go$|(^|\/)go\.(mod|sum|work|work\.sum)$|^vendor\/|^package(-lock)?\.json$/;

export async function build(project: Project, request: BuildRequest): Promise<Build> {
  const { folder, handler } = project;
  const start = handler.start!;
  const programs = start.goPrograms!;
  const target = request.isLocal ? ownTarget() : { GOOS: "linux", GOARCH: request.podCpu ?? "amd64" };
  const toolchain = new Toolchain(folder, target);

  // `go build` leaves a binary beside the code, and it changes at every build.
  const isOwnBinary = ({ path, bytes }: SourceFile): boolean =>
    programs.some(({ name }) => [name, `${name}.exe`].includes(path.split("/").at(-1)!)) && bytes.includes(0);
  const files = readFiles(folder).filter((file) => !isOwnBinary(file));
  const sources = sourcesOf(folder, await toolchain.list(programs));
  const versions = { path: "/modules", bytes: Buffer.from(JSON.stringify(Object.entries(sources.versions).sort())) };
  const contents = { shipped: [], hashed: [...files, ...sources.files, versions], bundled: sources.paths };

  const shipped = files.filter(({ path }) => !STAYS_HERE.test(path));
  // An image for Node may have no authorities of its own, since Node has them built in.
  shipped.push({ path: `${AUTHORITIES}/public.pem`, bytes: Buffer.from(`${rootCertificates.join("\n")}\n`) });
  const isCompiled = packProject(project, contents).codeHash !== request.checkedCodeHash;
  for (const program of isCompiled ? programs : []) {
    shipped.push({ path: `${BINARIES}/${program.name}`, bytes: await toolchain.compile(program), executable: true });
  }

  const prelude = preparation(programs[0]!);
  const command = `${prelude}\n${start.command}`;
  const built = await packWrapped(project, contents, request, ({ settings, task, formerEntrypoint }) =>
    wrap(
      { shipped },
      { settings: { ...settings, app: { command }, prelude }, task: task && { ...task, command }, formerEntrypoint },
    ),
  );
  const zip = (): Uint8Array => {
    if (!isCompiled) throw new Error("This build was only for a check, and has no binary.");
    return built.zip();
  };
  return { ...built, settings: [built.settings, target], packages: sources.versions, zip };
}

/** The upload may lose the executable bit, and the pod may not own its files: then it runs copies in /tmp (A15). */
function preparation(program: GoProgram): string {
  const bin = BINARIES_VARIABLE;
  return `${bin}="$PWD/${BINARIES}"
chmod +x "$${bin}"/* 2>/dev/null || :
[ -x ${pathInPod(program)} ] || { ${bin}=$(mktemp -d) && cp ${BINARIES}/* "$${bin}" && chmod +x "$${bin}"/*; } || exit
export PATH="$${bin}:$PATH" SSL_CERT_DIR="\${SSL_CERT_DIR:-/etc/ssl/certs:$PWD/${AUTHORITIES}}"`;
}
