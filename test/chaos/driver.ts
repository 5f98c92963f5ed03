// Runs one stack's commands as its user would, with no other help than the steps of docs/recovery.md.
import assert from "node:assert/strict";
import type { LocalCloud } from "../../src/tools/local-cloud";
import { createProject, type Project } from "../support/project";
import { removeEmptyAttributes, savedTexts, stateOf, stepsSince } from "./backend";
import { type Kill, startDoomed } from "./crash";
import { onWrite } from "./faults";

export type Command = "up" | "destroy";

const FLAGS = ["--yes", "--skip-preview"];
/** Loading ts-node would be most of a round's cost. */
const PULUMI_YAML = "name: app\nruntime: { name: nodejs, options: { typescript: false } }\n";

export class Driver {
  /** All that Pulumi has printed in this round. */
  output = "";
  /** The path and body of each write that it has sent in this round. */
  written: string[] = [];
  run?: ReturnType<typeof startDoomed>;

  private constructor(
    readonly project: Project,
    private readonly secrets: () => Set<string>,
  ) {}

  /** Each has a token of its own for the one account, by which its requests are known. */
  static async open(stack: string, program: string, cloud: LocalCloud, secrets: () => Set<string>) {
    const token = cloud.control.issueToken();
    secrets().add(token);
    const env = { ...cloud.env, SLESS_TOKEN: token, NUBES_TOKEN: token, SLESS_POD_GRACE_SEC: "1", GOGC: "800" };
    const files = { "Pulumi.yaml": PULUMI_YAML, "adopt.json": "{}" };
    return new Driver(await createProject({ stack, program, files, env }), secrets);
  }

  /** What its state says that it has on the platform. */
  get names(): string[] {
    const objects = stateOf(this.project).resources.filter(({ type }) => !type.endsWith(":Identity"));
    return objects.flatMap(({ outputs }) => outputs?.name ?? []);
  }

  /** Starts a round. A draft's values do not count towards a kill. */
  watchWrites() {
    this.written = [];
    return onWrite(this.project.env.NUBES_TOKEN, (path, body) => {
      this.written.push(`${path} ${body}`);
      if (/^\/v1\/|^\/(instances|instanceOperations(\/.*\/run)?)$/.test(path)) this.run?.onWrite();
    });
  }

  checkHasNotWritten(others: string[]) {
    const named = others.filter((name) => this.written.some((write) => write.includes(name)));
    assert.deepEqual(named, [], `the stack ${this.project.env.PULUMI_STACK} has written to another's objects`);
  }

  /** Runs the command until it succeeds, and returns the steps under way at each kill. An excuse covers one failure. */
  async carryOut(command: Command, kills: Kill[], excuses: RegExp[]): Promise<string[][]> {
    const struck: string[][] = [];
    for (let flags = FLAGS; ;) {
      const earlier = stateOf(this.project).pending;
      this.run = startDoomed(this.project, [command, ...flags], kills[struck.length]);
      const { all, exitCode, signal } = await this.run.ended;
      this.output += `$ pulumi ${command} ${flags.join(" ")}\n${all}\n`;
      this.checkSecrets();
      if (exitCode === 0) return struck;

      if (signal === "SIGKILL") {
        struck.push(stepsSince(earlier, stateOf(this.project).pending));
        removeEmptyAttributes(this.project);
        await this.pulumi("cancel", "--yes");
        flags = [...FLAGS, "--refresh"];
      } else {
        assert(
          excuses.some((excuse) => excuse.test(all)),
          `pulumi ${command} failed in the stack ${this.project.env.PULUMI_STACK}.`,
        );
        excuses = excuses.filter((excuse) => !excuse.test(all));
      }
    }
  }

  /** Does what the announcement of a takeover says: without that, the stack could not delete its own data. */
  async adoptUnproven(): Promise<boolean> {
    const ours = stateOf(this.project).resources.flatMap(({ type, outputs }) =>
      type.includes("/nubes:") ? [{ ...outputs, key: outputs.__sless.urn.split("::").at(-1) }] : [],
    );
    const keys = new Set(ours.filter(({ __sless }) => __sless.unproven).map(({ key }) => key));
    if (keys.size === 0) return false;
    // A Database's user comes before its database, which has the same key.
    const args = ours
      .filter(({ key }) => keys.has(key))
      .map(({ key, name, owner }) => [key, { adopt: true, name, owner }]);
    this.project.write({ "adopt.json": JSON.stringify(Object.fromEntries(args)) });
    await this.pulumi("up", ...FLAGS);
    this.project.write({ "adopt.json": "{}" });
    return true;
  }

  async rename(stack: string) {
    await this.pulumi("stack", "rename", stack);
    this.project.env.PULUMI_STACK = stack;
  }

  /** The recovery's optional step. */
  async clearPendingCreates() {
    await this.pulumi("refresh", ...FLAGS, "--clear-pending-creates");
    assert.deepEqual(stateOf(this.project).pending, []);
  }

  /** `live` is false after a destroy. */
  checkState(live: boolean) {
    const { resources } = stateOf(this.project);
    const unsettled = resources.filter((one) => !live || one.delete || one.pendingReplacement || one.initErrors);
    assert.deepEqual(
      unsettled.map(({ urn }) => urn),
      [],
    );
    this.checkSecrets();
  }

  private checkSecrets() {
    const secrets = this.secrets();
    for (const [place, text] of [["Pulumi's output", this.output], ...savedTexts(this.project)]) {
      for (const secret of secrets) assert(!text.includes(secret), `${place} has a secret in clear: ${secret}`);
    }
  }

  private async pulumi(...args: string[]) {
    this.output += `$ pulumi ${args.join(" ")}\n`;
    this.output += `${await this.project.run(...args)}\n`;
  }
}
