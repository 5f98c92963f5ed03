import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { cleanEnv, createProject } from "../../support/project";
import { until } from "../../support/until";
import { differences, held, line } from "./doctor-support";
import { cli } from "./support";

const doctor = (args: string[], env: NodeJS.ProcessEnv) => cli(["doctor", ...args], { env });

test("--stack reads a stack's config and secrets, and leaves the selected stack alone", async () => {
  await using cloud = await startLocalCloud({ faults: ["A9", "A9-items"] });
  const project = await createProject({ stack: "staging" });
  onTestFinished(project.remove);
  const env = { ...project.env, PULUMI_STACK: undefined };
  const pulumi = (...args: string[]) => execa("pulumi", args, { cwd: project.dir, env, extendEnv: false });
  const { SLESS_ENDPOINT, NUBES_ENDPOINT, NUBES_TOKEN } = cloud.env;
  const plain = [`sless:endpoint=${SLESS_ENDPOINT}/`, `nubes:endpoint=${NUBES_ENDPOINT}`, "sless:jobsPath=wrong"];
  await pulumi(
    "config",
    "set-all",
    "--stack=staging",
    ...plain.map((pair) => `--plaintext=${pair}`),
    `--secret=nubes:token=${NUBES_TOKEN}`,
  );
  await pulumi("stack", "init", "mine");

  const args = ["--stack", "staging", "--cwd", project.dir];
  const failing = await doctor(args, env);
  expect(failing.stdout).toMatch(/^! differs +A9 .*Set sless:jobsPath to functionjobs\.$/m);
  expect(failing.stdout).toMatch(/^ {2}holds +pulumi +Pulumi: 3\./m);
  expect(failing.stdout).not.toContain("\u001b");
  expect(failing.stdout + failing.stderr).not.toContain(NUBES_TOKEN);
  expect(failing.exitCode).toBe(1);
  const fixes = [{ setting: "sless:jobsPath", value: "functionjobs" }];
  expect(line(JSON.parse((await doctor([...args, "--json"], env)).stdout), "A9")).toMatchObject({
    fixes,
  });
  expect((await doctor(["--stack", "staging", "--cwd", `${project.dir}/none`], env)).stderr).toContain(
    "none does not exist",
  );

  const fixed = await doctor([...args, "--json", "--setting", "sless:jobsPath=functionjobs"], env);
  const report = JSON.parse(fixed.stdout);
  expect([fixed.exitCode, differences(report)]).toEqual([0, { A9: "tolerated" }]);
  expect(line(report, "nubes-api").status).toBe("holds");
  expect((await pulumi("stack", "--show-name")).stdout).toBe("mine");
});

test("Ctrl-C during the builds, even twice, removes the throwaway objects", async () => {
  await using cloud = await startLocalCloud({ timing: { buildMs: 600_000, finalizerMs: 1000 } });
  const running = doctor(["--write"], { ...cleanEnv(), ...cloud.env });
  onTestFinished(() => void running.kill("SIGKILL"));
  await until(() => cloud.requests.some(({ path }) => path.endsWith("/upload")));
  expect(await held(cloud)).not.toEqual([]);
  running.kill("SIGINT");
  await until(() => cloud.requests.some(({ method }) => method === "DELETE"));
  running.kill("SIGINT");

  const { exitCode, stdout } = await running;
  expect(stdout).toMatch(/^ {2}holds +clean-up /m);
  expect([exitCode, await held(cloud)]).toEqual([130, []]);
});
