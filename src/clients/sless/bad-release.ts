// How `up` tells of new pods that do not get ready: the cause, what answers meanwhile, and the app's last output.
import { formatDuration } from "../../base/duration";
import { manual, Problem } from "../../base/problem";
import { redact } from "../../base/redact";
import { NOT_STARTED, STARTED } from "../../pod/protocol/questions";
import type { SlessApi } from "./api";
import { TEXTS } from "./assumptions";
import { hasSucceeded, maskVariables } from "./jobs";
import { askTwice, KeyHolder, podOf } from "./questions";
import type { Answer } from "./route";
import type { SlessObject, WorkloadKind } from "./wire";

const LAST_LINES = 40;

export interface Release {
  kind: WorkloadKind;
  name: string;
  revision?: string;
  wrapperKey?: string;
}

export interface Failure {
  /** Completes "the new release of NAME". It is saved in clear, so it quotes nothing. */
  cause: string;
  next: string;
  output?: string;
}

export const LACKS_PORT: Failure = {
  cause: "cannot serve: the wrapper did not get the runtime's port",
  next:
    `The runtime is not the HTTP server that is assumed (see ${manual("assumptions")}): run \`pulumi-sless doctor --write\`. ` +
    "A handler that is written for sless's own event works with wrapper: false.",
};

/** From the output of a pod that has exited. */
export function failureToLoad(output: string): Failure {
  const next = "Correct the code, its dependencies or its entrypoint. If it was killed, raise memoryMb.";
  return { cause: "does not start: its handler does not load, or its server exits", next, output };
}

/** Undefined if the app has started. One that `isSure` is the wrapper's own word. */
export function failureOfJob(job: SlessObject, startMs: number): (Failure & { isSure: boolean }) | undefined {
  const { message = "" } = job;
  if (message.includes(NOT_STARTED)) return { ...failureToStart(message, startMs), isSure: true };
  const isSilent = message === "" || TEXTS.noJobOutput.test(message);
  if (message.includes(STARTED) || (isSilent && hasSucceeded(job))) return undefined;
  return {
    cause: "does not start: it was killed, or ended itself, before it was ready",
    next: "The usual cause is too little memory: raise memoryMb.",
    output: message,
    isSure: false,
  };
}

/** Asks a pod that answers though it is not ready. */
export async function failureOfPod(api: SlessApi, release: Release, startMs: number): Promise<Failure> {
  const { name, revision, wrapperKey } = release;
  const answers = await askTwice(api, name);
  const areNew = answers.every(({ reply }) => podOf(reply)?.revision === revision);
  const holder = areNew && wrapperKey ? KeyHolder.after(answers, api, name, wrapperKey) : undefined;
  const why = (await holder?.revision())?.why;
  const lines = (await holder?.logs())?.logs?.lines.map(({ text }) => text) ?? [];
  const failure = failureToStart([...lines, ...(why ? [NOT_STARTED + why] : [])].join("\n"), startMs);
  return holder ? failure : { ...failure, output: undefined };
}

/** The wrapper's sentence is part of the output. Here it only chooses our words. */
function failureToStart(output: string, startMs: number): Failure {
  const why = output.includes(NOT_STARTED) ? output.split(NOT_STARTED).at(-1)!.split("\n")[0]! : "";
  const time = formatDuration(startMs);
  const longer = "If it only needs longer, raise timeouts.create and timeouts.update: an app gets a fifth of them.";
  if (why.includes("nothing listens")) {
    const next = `Make the server listen on the port in the variable PORT. ${longer}`;
    return { cause: `does not listen on $PORT within ${time}`, next, output };
  }
  if (why.startsWith("the probe")) {
    return {
      cause: `does not pass its probe within ${time}`,
      next: `Correct the code or the probe. ${longer}`,
      output,
    };
  }
  const next = `Correct the code, its dependencies or its variables. An app has ${time} to start. ${longer}`;
  return { cause: "does not start", next, output };
}

export async function badRelease(api: SlessApi, release: Release, { cause, next, output }: Failure): Promise<Problem> {
  const { kind, name, revision } = release;
  const serving = whatServes(await askTwice(api, name), revision);
  maskVariables(await api.get(kind, name));
  // Masked first, since the cut may fall inside a secret of several lines.
  const last = output && redact(output).trim().split("\n").slice(-LAST_LINES).join("\n");
  return new Problem(`the new release of "${name}" ${cause}. ${serving}`, {
    said: output === undefined ? undefined : last ? `Its last output:\n${last}` : "It printed nothing.",
    fromUserCode: output !== undefined,
    next,
  });
}

function whatServes(answers: Answer[], revision?: string): string {
  const pods = answers.filter(({ sender }) => sender === "function").map(({ reply }) => podOf(reply));
  const old = pods.filter((pod) => !pod || pod.revision !== revision);
  if (old.length < pods.length) {
    return `This bad release is live${old.length > 0 ? ", beside the old one" : ""}: the platform sends it calls.`;
  }
  if (old.length === 0) return "Nothing answers at its URL.";
  return old.some((pod) => pod?.ready !== false)
    ? "The old release still serves."
    : "An earlier release answers, and is not ready either.";
}
