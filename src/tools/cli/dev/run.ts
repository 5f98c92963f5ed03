import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type LocalCloud, type LocalCloudOptions, startLocalCloud, type Timing } from "../../local-cloud";
import { Home } from "../../local-cloud/base/home";
import { PortInUse } from "../../local-cloud/base/listen";
import { Problem } from "../../../base/problem";
import { readProject } from "../../stack/project";
import { Deployment } from "../../testing/deployment";
import { KeptState } from "../../testing/kept-state";
import type { EnvironmentOptions } from "../../testing/types";
import { catchInterrupts, INTERRUPTED } from "../shared/interrupts";
import { paint, print, say } from "../shared/terminal";
import { Loop } from "./loop";
import { programDir } from "./program";
import { Saves } from "./saves";
import { Screen } from "./screen";
import { announce, findSession } from "../shared/dev-session";

interface DevRun {
  cloud: LocalCloudOptions;
  config: EnvironmentOptions;
  persists: boolean;
  reset: boolean;
  watch: string[];
}

const HOME = ".pulumi-sless";

/** The waits that make a test's cloud behave like the real one only slow a person down. */
const NO_WAITS: Timing = {
  reconcileMs: 0,
  buildMs: 0,
  podStartMs: 0,
  jobMs: 0,
  finalizerMs: 0,
  operationMs: 0,
  lockTailMs: 0,
  vaultLagMs: 0,
};

export async function runDev(given: string, run: DevRun): Promise<void> {
  const { config, persists, reset, watch } = run;
  const project = readProject(existsSync(given) ? realpathSync(given) : given);
  const dir = project.dir!;
  if ((await findSession(dir))?.persists) throw alreadyRunning(dir);

  const interrupts = catchInterrupts();
  const screen = new Screen(programDir(project));
  const cloud = await startCloud(dir, run, screen);
  let saves: Saves | undefined;
  let deployment: Deployment | undefined;
  let withdraw: (() => void) | undefined;
  try {
    // Before the first deployment, so that a save during it is not missed.
    const watched = watch.map((path) => resolve(path));
    saves = await Saves.under([dir, programDir(project), ...watched]);
    print(paint("bold", "Deploying to a local cloud."));
    const kept = persists ? new KeptState(join(dir, HOME, "state")) : undefined;
    const output = { onOutput: screen.digest.onOutput, printsEvents: true };
    deployment = await Deployment.open({ ...config, ...output, dir, cloud, kept, startsAnew: reset }, interrupts);
    withdraw = announce(dir, deployment.stack, persists);
    await new Loop({ project, cloud, deployment, saves, screen, cancel: interrupts.cancel, watched, persists }).run(
      reset,
    );
    interrupts.abandon.throwIfAborted();
    await (persists ? deployment.close() : deployment.destroy({ cloudStops: true }));
  } catch (error) {
    // A clean-up that failed by itself keeps its state, which the error points to.
    if (!interrupts.abandon.aborted) throw error;
    deployment?.close();
    say("Stopped without waiting. Only resources of other providers can be left.");
    process.exitCode = INTERRUPTED;
  } finally {
    withdraw?.();
    await Promise.all([saves?.close(), cloud.stop()]);
  }
}

async function startCloud(dir: string, { cloud, persists }: DevRun, { onLog, onCall }: Screen): Promise<LocalCloud> {
  const home = persists ? await Home.open(join(dir, HOME)) : undefined;
  if (home) writeFileSync(join(home.dir, ".gitignore"), "*\n");
  try {
    return await startLocalCloud({
      ...cloud,
      timing: { ...NO_WAITS, ...cloud.timing },
      onLog,
      dev: { ...cloud.dev, home, onCall },
    });
  } catch (error) {
    if (!(error instanceof PortInUse)) throw error;
    if (error.port === home?.identity.ports.s3)
      throw alreadyRunning(dir, `, or something else has its port ${error.port}`);
    const isOfUrls = error.port === (cloud.dev?.port ?? home?.identity.ports.sless);
    throw new Problem(`port ${error.port} is in use.`, {
      next: isOfUrls ? "Free it, or give another --port." : "Free it: the kept data has its address.",
    });
  }
}

function alreadyRunning(dir: string, or = ""): Problem {
  return new Problem(`another \`dev --persist\` is running in ${dir}${or}.`, { next: "Stop that first." });
}
