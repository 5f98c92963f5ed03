import { SourceError } from "../../files/error";
import { runTool } from "../../shared/tool";
import { normalName, packageOf, split } from "../syntax/lines";
import type { Lock } from "./find";

const PYPI = "https://pypi.org/simple";
const EXPORT = ["export", "--locked", "--no-editable", "--no-emit-project", "--no-header", "--no-annotate"];

/** The lines of a requirements.txt, with hashes. */
export async function exportUv(
  { root, shown, member, package: packages }: Lock,
  withDevelopment: boolean,
): Promise<string[]> {
  const choice = [...(withDevelopment ? [] : ["--no-dev"]), ...(member ? ["--package", member] : [])];
  const lines = split(
    await runTool("uv", [...EXPORT, ...choice], {
      cwd: root,
      ifMissing: `The versions come from "${shown}", and there is no uv on PATH to read it. Install uv: https://docs.astral.sh/uv/getting-started/installation/`,
      ifFailed: (said) => `uv cannot export "${shown}". If it disagrees with pyproject.toml, run \`uv lock\`.\n${said}`,
    }),
  );
  // uv leaves out where the packages come from.
  const names = new Set(lines.map(packageOf));
  const used = packages.filter(({ name, source }) => names.has(normalName(name)) && source.registry !== undefined);
  const indexes = [...new Set(used.map(({ source }) => String(source.registry).replace(/\/$/, "")))].sort();
  const local = indexes.find((index) => !/^https?:/.test(index));
  if (local) {
    throw new SourceError(
      "sourceDir",
      `"${shown}" takes packages from the folder ${local}, which the platform's build cannot see. Give each as a path in [tool.uv.sources].`,
    );
  }
  const option = indexes.length > 1 ? "--extra-index-url" : "--index-url";
  return [...indexes.filter((index) => index !== PYPI).map((index) => `${option} ${index}`), ...lines];
}
