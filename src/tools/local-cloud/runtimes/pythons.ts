import type { Children } from "./children";

export interface Python {
  /** Of the real program: a version manager's shim, or a virtual environment's link, may lead elsewhere later. */
  path: string;
  version: string;
}

const ASK = "import json, os, sys; print(json.dumps(dict(path=os.path.realpath(sys.executable), version=sys.version)))";

/** Finds the Python that a runtime is named after. */
export class Pythons {
  private readonly found = new Map<string, Promise<Python>>();

  constructor(private readonly children: Children) {}

  /** A failure is not remembered, so the next build finds one that has been installed meanwhile. */
  find(runtime: string): Promise<Python> {
    const python = this.found.get(runtime) ?? this.search(runtime);
    this.found.set(runtime, python);
    python.catch(() => this.found.delete(runtime));
    return python;
  }

  private async search(runtime: string): Promise<Python> {
    const wanted = runtime.slice("python".length);
    let other = "";
    for (const program of [runtime, "python3"]) {
      const answer = await this.children.run(program, ["-ISc", ASK]).catch(() => undefined);
      if (answer === undefined) continue;
      const python = JSON.parse(answer) as Python;
      if (python.version.startsWith(`${wanted}.`)) return python;
      other = ` (${program} is ${python.version.split(" ")[0]})`;
    }
    throw new Error(
      `${runtime} functions run on Python ${wanted}, which is not on PATH${other}. Install it, as with ` +
        `\`uv python install ${wanted}\`, \`brew install python@${wanted}\` or \`apt install ${runtime} python3-pip\`.`,
    );
  }
}
