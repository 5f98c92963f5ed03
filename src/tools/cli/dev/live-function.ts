// A function whose code `dev` changes by itself: the build, wrapper and upload of a deployment, without the engine.
import { realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { LocalCloud } from "../../local-cloud";
import type { Address } from "../../local-cloud/sless/objects";
import { KEY_HEADER, REVISION_REQUEST, type RevisionAnswer } from "../../../pod/protocol/questions";
import { findRevision, WRAPPER_ENTRYPOINT } from "../../../pod/protocol/wrapper";
import { build } from "../../../clients/sless/build";
import { hasSucceeded, runOnce } from "../../../clients/sless/jobs";
import { mustGet } from "../../../clients/sless/objects";
import { type Artifact, buildArtifact, SourceError } from "../../../artifact";
import { type Caller, runBuildStep } from "../../../artifact/build/run";
import { GITIGNORE } from "../../../artifact/files/gitignore";
import { IGNORE_FILE } from "../../../artifact/files/slessignore";
import type { Deployed } from "../../stack/deployed";
import type { DeployedFunction } from "../../stack/deployed/model";
import { withTemporaryJob } from "../../stack/deployed/temporary";
import { isWithin } from "../shared/paths";
import { print } from "../shared/terminal";
import { Rebuilds } from "./rebuilds";

/** As long as a first install of its dependencies may take. */
const SWAP_MS = 600_000;
/** How long a saved app may take to get ready. */
const START_MS = 45_000;
/** The cloud is in this process, so asking often costs nothing. */
const POLL_MS = 5;
/** They go along in the next upload, but are no reason for one. */
export const NOTES = /^(readme|changelog|licen[cs]e|contributing)(\.(md|markdown|rst|txt))?$/i;

export class LiveFunction {
  readonly dir: string;
  /** What it reads, which may reach outside `dir`. */
  paths: string[] = [];
  /** The files of its folder that go up. */
  uploaded: string[] = [];
  private readonly rebuilds?: Rebuilds;
  private running: { hash: string; artifact?: Artifact };
  private isBroken = false;
  /** Those that have been shown, such as that a key is left out. */
  private warnings: string[] = [];
  /** The state no longer names the upload that runs. */
  private isSwapped = false;

  constructor(
    private readonly stack: Deployed,
    private readonly cloud: LocalCloud,
    readonly deployed: DeployedFunction,
    private readonly programDir: string,
  ) {
    this.dir = realpathSync(resolve(programDir, deployed.code.dir!));
    this.running = { hash: deployed.saved.artifact.hash };
    if (deployed.code.build) this.rebuilds = new Rebuilds(this.dir, deployed.code.build);
  }

  /** It is the function of a `Migrations` with a command, which runs after each swap. */
  get migrates(): boolean {
    return this.deployed.code.task === "migrations";
  }

  /** Learns what it reads, and keeps the code that was deployed, to go back to. */
  async learn(): Promise<void> {
    const artifact = await this.read().catch(() => undefined);
    this.warnings = artifact?.warnings ?? [];
    if (artifact?.hash === this.running.hash) this.running.artifact = artifact;
  }

  /** The first of these saves that may change its code. */
  reasonAmong(paths: string[]): string | undefined {
    const read = paths.filter((path) => this.mayRead(path));
    return (this.rebuilds?.reasonsAmong(read) ?? read)[0];
  }

  isBuildOutput(path: string): boolean {
    return this.rebuilds?.isOutput(path) ?? false;
  }

  /** While it does not build, the file that it lacks may turn up anywhere. */
  private mayRead(path: string): boolean {
    if (this.isBuildOutput(path)) return false;
    if ([IGNORE_FILE, GITIGNORE].includes(basename(path))) return true;
    return !NOTES.test(basename(path)) && (this.isBroken || isWithin(this.dir, path) || this.paths.includes(path));
  }

  /** Whether the engine would take it for unchanged, though other uploads have come between. */
  async misleadsTheState(): Promise<boolean> {
    return this.isSwapped && (await this.read().catch(() => undefined))?.hash === this.deployed.saved.artifact.hash;
  }

  /** Returns whether there was anything to do. If it throws, the last good code answers. */
  async swap(caller: Caller): Promise<boolean> {
    const wasBroken = this.isBroken;
    this.isBroken = true;
    if (this.rebuilds) {
      const say = (line: string): void => print(`${this.deployed.name}: ${line}`);
      await runBuildStep(this.dir, this.rebuilds.step, { ...caller, say }).finally(() => this.rebuilds!.noteEnd());
    }
    const artifact = await this.read();
    for (const warning of artifact.warnings ?? []) {
      if (!this.warnings.includes(warning)) print(`${this.deployed.name}: ${warning}`);
    }
    this.warnings = artifact.warnings ?? [];
    if (artifact.hash === this.running.hash) {
      if (wasBroken && this.migrates) await this.migrate();
      this.isBroken = false;
      return wasBroken;
    }
    const failure = await this.upload(artifact);
    if (failure) {
      // Or calls would start the broken code anew, and print its error again.
      if (this.running.artifact) await this.upload(this.running.artifact);
      else this.running.hash = "";
      throw new Error(failure);
    }
    this.running = { hash: artifact.hash, artifact };
    if (this.migrates) await this.migrate();
    this.isBroken = false;
    return true;
  }

  private async migrate(): Promise<void> {
    const { site, name } = this.deployed.saved;
    const { result } = await withTemporaryJob(this.stack, site, (api, job) =>
      runOnce(api, { name: job, function: name }, {}),
    );
    // Its output has been shown, as any job's is.
    if (!hasSucceeded(result)) throw new Error(result.message?.trimEnd().split("\n").at(-1));
  }

  private async read(): Promise<Artifact> {
    const { code, saved } = this.deployed;
    const { programDir } = this;
    const debug = "SLESS_LOCAL_INSPECT" in this.cloud.env;
    try {
      const dir = resolve(programDir, code.dir!);
      const { token, wrapperKey } = saved;
      const artifact = await buildArtifact({ ...code, dir, programDir, token, wrapperKey, debug, isLocal: true });
      this.paths = artifact.paths ?? [];
      this.uploaded = artifact.uploaded ?? [];
      return artifact;
    } catch (error) {
      if (error instanceof SourceError) this.paths = [...this.paths, ...error.paths];
      throw error;
    }
  }

  /** Ends when the code answers, or returns why it does not. */
  private async upload(artifact: Artifact): Promise<string | undefined> {
    const { kind, saved } = this.deployed;
    const api = this.stack.sless(saved.site, SWAP_MS);
    this.isSwapped = true;
    const built = await build(api, kind, await mustGet(api, kind, saved.name), artifact.zip(), () => POLL_MS);
    if (built.phase !== "Ready") return `its build failed: ${built.message}`;

    if (this.migrates) return undefined;
    return this.awaitStart({ namespace: api.namespace, name: saved.name }, artifact.entrypoint === WRAPPER_ENTRYPOINT);
  }

  /** Ends when the newest pod gets the calls and its app is ready, or returns why that has not happened. */
  private async awaitStart(address: Address, isWrapped: boolean): Promise<string | undefined> {
    for (const start = Date.now(); Date.now() - start < START_MS; await sleep(POLL_MS)) {
      const phase = this.cloud.control.sless.phaseOfNewest(address);
      if (phase === "exited") return "it does not load, as it says above.";
      if (phase === "starting") continue;
      if (!isWrapped) return undefined;
      // Under the fault no-readiness-probe, a pod gets calls before its app is ready.
      const answer = await this.askWrapper(address);
      if (answer?.ready) return undefined;
    }
    const answer = isWrapped ? await this.askWrapper(address) : undefined;
    return `it is not ready after ${START_MS / 1000} s: ${answer?.why ?? "it is still loading."}`;
  }

  private async askWrapper(address: Address): Promise<RevisionAnswer | undefined> {
    const { wrapperKey } = this.deployed.saved;
    const headers = { ...REVISION_REQUEST, ...(wrapperKey && { [KEY_HEADER]: wrapperKey }) };
    const body = String((await this.cloud.control.sless.callNewest(address, headers))?.body);
    return findRevision(body) ? (JSON.parse(body) as RevisionAnswer) : undefined;
  }
}
