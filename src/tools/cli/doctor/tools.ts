import { join } from "node:path";
import { execa } from "execa";
import { coerce, satisfies } from "semver";
import { findPrograms } from "../../local-cloud/postgres/programs";
import { explain } from "../../../base/redact";
import { OLDEST_PULUMI, Pulumi } from "../../stack/pulumi";
import { type Findings, confirmed, needsAction, tolerated, type Verdict } from "./shared/findings";

export const VERSIONS = { node: "^20.19.0 || >=22.12.0", pulumi: `>=${OLDEST_PULUMI}`, postgres: ">=14" };

const PROGRAM_MS = 20_000;

export async function checkTools(findings: Findings, env: NodeJS.ProcessEnv): Promise<void> {
  const pulumi = async (): Promise<Verdict> =>
    judge("pulumi", await new Pulumi(env).version().catch(() => ""), needsAction);
  const postgres = (): Promise<Verdict> =>
    findPrograms(env.PATH).then(
      async (folder) => {
        const options = { env, timeout: PROGRAM_MS, reject: false, stdin: "ignore" } as const;
        return judge("postgres", (await execa(join(folder, "postgres"), ["--version"], options)).stdout, tolerated);
      },
      (error: unknown) => tolerated(explain(error)),
    );

  findings.note("node", judge("node", process.versions.node, needsAction));
  await Promise.all([
    findings.check("pulumi", pulumi),
    // A deployment does without it.
    findings.check("postgres", postgres),
  ]);
}

function judge(tool: keyof typeof VERSIONS, printed: string, fault: (detail: string) => Verdict): Verdict {
  const version = coerce(printed)?.version;
  if (version && satisfies(version, VERSIONS[tool])) return confirmed(version);
  return fault(
    `${version ? `it is ${version}` : `no \`${tool}\` on PATH gives its version`}. Install ${VERSIONS[tool]}`,
  );
}
