// sless has no known route for logs, so they come from the wrapper in the pod. The local cloud keeps a file of them.
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { isWrapped } from "../../../artifact";
import { send } from "../../../base/http/send";
import { Problem } from "../../../base/problem";
import type { SlessSettings } from "../../../base/settings";
import { workloadNamespace } from "../../../clients/sless/assumptions";
import { maskVariables } from "../../../clients/sless/jobs";
import { type Output, PodOutput } from "../../../clients/sless/pod-output";
import { bearer } from "../../../clients/sless/route";
import type { LogLine } from "../../local-cloud";
import type { Deployed } from ".";
import type { DeployedFunction } from "./model";

const LOOK_MS = 20_000;

export interface Messages {
  /** What sless says of the last build, and of each job's last run. */
  messages: { of: string; phase?: string; text: string }[];
  /** What shows the output itself, to someone with access to the cluster. */
  commands: string[];
}

export async function messagesOf(
  stack: Deployed,
  { kind, saved, jobs }: DeployedFunction,
  follow: boolean,
): Promise<Messages> {
  const api = stack.sless(saved.site, LOOK_MS);
  const live = await api.get(kind, saved.name);
  if (!live) throw new Problem(`sless has no ${kind} "${saved.name}".`, { next: "Run `pulumi up --refresh`." });
  maskVariables(live);
  // A job that was cleaned up has left its message in the state.
  const runs = await Promise.all(jobs.map(async (job) => (await api.get("job", job.name)) ?? job));

  const kubectl = `kubectl -n ${workloadNamespace(api.namespace)} logs${follow ? " --follow" : ""}`;
  return {
    messages: [
      { of: "build", phase: live.phase, text: live.message ?? "" },
      ...runs.map(({ name, phase, message = "" }) => ({ of: `job ${name}`, phase, text: message })),
    ],
    commands: [
      ...(saved.artifact.getsDatabase ? [] : [`${kubectl} deployment/${saved.name}`]),
      ...jobs.map(({ name }) => `${kubectl} --tail=-1 -l functionjob=${name}`),
    ],
  };
}

/** Gives what reads the lines that a function's pods have printed since its last call, or why there is no way to them. */
export function outputOf(stack: Deployed, target: DeployedFunction): (() => Promise<Output | Problem>) | Problem {
  const { kind, saved, triggers } = target;
  if (kind === "function" && !triggers.some((trigger) => trigger.saved.type === "http")) {
    return new Problem("it has no URL, so its pod cannot be asked for its output.", {
      next: target.isUsersOwn ? "`pulumi-sless invoke` runs it in a job, and shows what that prints." : undefined,
    });
  }
  if (!saved.wrapperKey) {
    const isOldBuild = saved.artifact.hasWrapper ?? (saved.artifact.hash === "" && isWrapped(saved.runtime));
    return isOldBuild
      ? new Problem("its build is from before the wrapper kept any output.", {
          next: "Run `pulumi up` to build it again.",
        })
      : new Problem("it has no wrapper, which is what keeps a pod's output.", {
          next: "Node and Python functions have one, unless they set wrapper: false.",
        });
  }
  const output = new PodOutput(saved.name, saved.wrapperKey);
  return () => output.read(stack.sless(saved.site, LOOK_MS));
}

/** What the functions of a local cloud print. */
export class LocalJournal {
  private offset = 0;

  private constructor(private readonly path: string) {}

  static async open({ endpoint, token }: SlessSettings): Promise<LocalJournal> {
    const url = `${endpoint}/local/journal`;
    const reply = await send({ method: "GET", url, headers: bearer(token), timeoutMs: LOOK_MS });
    if (reply.status === 200) return new LocalJournal((reply.json as { path: string }).path);
    throw new Problem(`the local cloud at ${endpoint} ${reply.status ? `answers ${reply.status}` : "has stopped"}.`);
  }

  /** The lines since the last call. Undefined once the cloud has stopped. */
  read(): LogLine[] | undefined {
    if (!existsSync(this.path)) return undefined;
    const file = openSync(this.path, "r");
    const bytes = Buffer.alloc(fstatSync(file).size - this.offset);
    readSync(file, bytes, { position: this.offset });
    closeSync(file);
    const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    this.offset += whole.length;
    return whole
      .toString()
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line) as LogLine);
  }
}

export function isOf({ saved }: DeployedFunction, { name, namespace }: LogLine): boolean {
  return name === saved.name && namespace === saved.site.namespace;
}
