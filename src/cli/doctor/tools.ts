import { join } from "node:path";
import { execa } from "execa";
import { coerce, satisfies } from "semver";
import { findPrograms } from "../../local/postgres/programs";
import { explain } from "../../redact";
import { OLDEST_PULUMI } from "../../testing/pulumi";
import { type Findings, holds, needsAction, tolerated, type Verdict } from "./findings";

export const VERSIONS = { node: "^20.19.0 || >=22.12.0", pulumi: `>=${OLDEST_PULUMI}`, postgres: ">=14" };

const PROGRAM_MS = 20_000;

export async function checkTools(findings: Findings, env: NodeJS.ProcessEnv): Promise<void> {
  const versionOf = async (program: string, argument: string): Promise<string | undefined> => {
    const options = { env: { ...env, PULUMI_SKIP_UPDATE_CHECK: "true" }, timeout: PROGRAM_MS, reject: false };
    const { failed, stdout } = await execa(program, [argument], { ...options, stdin: "ignore" });
    return failed ? undefined : coerce(stdout)?.version;
  };
  const postgres = (): Promise<Verdict> =>
    findPrograms(env.PATH).then(
      async (folder) => judge("postgres", await versionOf(join(folder, "postgres"), "--version"), tolerated),
      (error: unknown) => tolerated(explain(error)),
    );

  findings.note("node", judge("node", process.versions.node, needsAction));
  await Promise.all([
    findings.check("pulumi", async () => judge("pulumi", await versionOf("pulumi", "version"), needsAction)),
    // A deployment does without it.
    findings.check("postgres", postgres),
  ]);
}

function judge(tool: keyof typeof VERSIONS, version: string | undefined, fault: (detail: string) => Verdict): Verdict {
  if (version && satisfies(version, VERSIONS[tool])) return holds(version);
  return fault(
    `${version ? `it is ${version}` : `no \`${tool}\` on PATH gives its version`}. Install ${VERSIONS[tool]}`,
  );
}
