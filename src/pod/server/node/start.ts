// The app's way from loading to ready, and what it is waiting for.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { NOT_STARTED } from "../../protocol/questions";
import { HOLD_VARIABLE, type WrapperSettings } from "../../protocol/wrapper";
import type { App, Progress } from "./apps/app";
import { startCommand } from "./apps/command";
import { startModule } from "./apps/module";
import { keepToLoopback } from "./listen/loopback";
import { offerPort } from "./listen/port";

const PROBE_PERIOD_MS = 1000;

export class Start implements Progress {
  /** Present once it takes calls, which is before it has passed the probe. */
  app?: App;
  isReady = false;
  why = "its code is still loading.";
  readonly started: Promise<App>;
  private readonly readiness = new EventTarget();
  /** What the last line will say, should the process end before the app has been ready. */
  private lastWords?: (code: number) => string = (code) => `its process ended with code ${code}.`;

  /** `probe` returns why the app does not pass, or nothing. */
  constructor({ app, tokenHash }: WrapperSettings, probe: (progress: Progress) => Promise<string | undefined>) {
    process.on("exit", (code) => this.lastWords && console.error(NOT_STARTED + this.lastWords(code)));
    offerPort();
    if (tokenHash) keepToLoopback();
    const isHeld = HOLD_VARIABLE in process.env;
    if (isHeld) this.why = "it waits for its variables.";
    // Not at once: whoever made this still has signals and listeners to set up before the user's code runs.
    const starting = new Promise<void>((resolve) => isHeld || resolve()).then(() =>
      "command" in app ? startCommand(app, this, Boolean(tokenHash)) : startModule(app, this),
    );
    this.started = starting.then(
      (started) => (this.app = started),
      (error: unknown) => {
        console.error(error);
        return this.fail(`its code did not load: ${String((error as Error)?.message ?? error).split("\n")[0]}`);
      },
    );
    void this.started.then(async () => {
      for (let failure; (failure = await probe(this)); await sleep(PROBE_PERIOD_MS)) this.why = failure;
      [this.isReady, this.lastWords] = [true, undefined];
      this.readiness.dispatchEvent(new Event("ready"));
    });
  }

  async readyWithin(ms: number): Promise<void> {
    if (this.isReady) return;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), ms);
    await once(this.readiness, "ready", late).catch(() => {});
    clearTimeout(timer);
  }

  /** Ends the process. A pod that stayed up to report the error would never be restarted. */
  fail(why: string): never {
    if (this.lastWords) this.lastWords = () => why;
    else console.error(`pulumi-sless: ${why}`);
    process.exit(1);
  }

  /** The pod has been told to stop. */
  withdraw(): void {
    [this.isReady, this.why, this.lastWords] = [false, "the pod is stopping.", undefined];
  }
}
