import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { Semaphore } from "async-mutex";
import type { Children } from "./children";
import { Container, type PodSpec } from "./container";

const MAX_JOBS = 8;

/** Runs each job's handler in a process of its own. */
export class JobRunner {
  private readonly slots = new Semaphore(MAX_JOBS);

  constructor(private readonly children: Children) {}

  /** Returns the JSON of the result, or undefined if the job failed, once all that it printed has been passed on. */
  run(spec: PodSpec, event: unknown, cancelled: AbortSignal): Promise<string | undefined> {
    return this.slots.runExclusive(async () => {
      if (cancelled.aborted) return undefined;
      try {
        const container = new Container(this.children, spec, {});
        cancelled.addEventListener("abort", () => container.kill());
        const { stdin, stdio } = container.process;
        // A process that dies at once breaks its pipes, and its exit reports that.
        stdin!.on("error", () => {}).end(JSON.stringify(event));
        const result = text(stdio[3] as Readable).catch(() => "");
        return (await container.closed) === 0 ? await result : undefined;
      } catch (error) {
        spec.print((error as Error).message);
        return undefined;
      }
    });
  }
}
