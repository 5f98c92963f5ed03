// Reads what a function's pods have printed, from their wrappers. Several pods may answer, and each counts its own lines.
import { bodyOf } from "../../base/http/retry";
import { Problem } from "../../base/problem";
import type { SlessApi } from "./api";
import { askTwice, KeyHolder, podOf } from "./questions";
import { type Answer, notAnswering } from "./route";

/** A pod is expected to answer again if it has sent one of this many last answers. */
const RECENT_ANSWERS = 4;
/** After a pod that must not get the key has answered, this many reads in a row must find none such. */
const CLEAN_READS = 4;

export interface Output {
  /** None of them has been returned before. */
  lines: string[];
  /** How many lines before them the pod no longer had. */
  dropped: number;
  /** They are the first from a pod that has started since the first read, or that runs beside the others. */
  isOfAnotherPod: boolean;
}

const NOTHING: Output = { lines: [], dropped: 0, isOfAnotherPod: false };

export class PodOutput {
  /** By pod, the number of its next line. */
  private readonly next = new Map<string, number>();
  private recent: string[] = [];
  private readsToWait = 0;

  constructor(
    private readonly name: string,
    private readonly key: string,
  ) {}

  /** What is new, or why nothing can be read just now. */
  async read(api: SlessApi): Promise<Output | Problem> {
    const { name, next } = this;
    // Each time, since other code may have been deployed meanwhile.
    const answers = await askTwice(api, name);
    const holder = KeyHolder.after(answers, api, name, this.key);
    if (!holder) {
      const isStranger = ({ sender, reply }: Answer): boolean => sender === "function" && !podOf(reply)?.takesQuestions;
      if (answers.some(isStranger)) this.readsToWait = CLEAN_READS;
      return whyNotAsked(api, name, answers);
    }
    if (this.readsToWait-- > 0) return NOTHING;

    const from = this.recent.length > 0 ? Math.min(...this.recent.map((pod) => next.get(pod) ?? 0)) : 0;
    const { reply, logs } = await holder.logs(from);
    if (reply.status === 403) {
      return new Problem("its pod does not take this stack's key.", {
        next: "It runs code that this state did not deploy. Run `pulumi up --refresh`.",
      });
    }
    if (!logs) return new Problem("its pod did not send its output.", { said: `It sent: ${bodyOf(reply)}` });

    const { pod, first, lines } = logs;
    this.recent = [...this.recent, pod].slice(-RECENT_ANSWERS);
    const wanted = next.get(pod) ?? 0;
    // We asked by another pod's count. The next read asks by this one's.
    if (from > wanted) return NOTHING;
    const isOfAnotherPod = next.size > 0 && !next.has(pod);
    next.set(pod, Math.max(wanted, first + lines.length));
    const fresh = lines.slice(Math.max(0, wanted - first)).map(({ text }) => text);
    return { lines: fresh, dropped: Math.max(0, first - wanted), isOfAnotherPod };
  }
}

function whyNotAsked(api: SlessApi, name: string, answers: Answer[]): Problem {
  const { sender, reply } = answers.find((answer) => !podOf(answer.reply)?.takesQuestions)!;
  if (sender !== "function") {
    const next =
      sender === "no pods" ? "A pod that is not ready gets no calls. `pulumi up` says why one is not." : undefined;
    return new Problem(`its URL does not answer: ${notAnswering(api, name, sender, reply).why}.`, { next });
  }
  if (podOf(reply)?.lacksPort) {
    return new Problem("its wrapper did not get the runtime's port.", { next: "Run `pulumi-sless doctor --write`." });
  }
  return new Problem("a pod answers whose build keeps no output.", {
    next: "If no `up` is replacing it, run `pulumi up --refresh`.",
  });
}
