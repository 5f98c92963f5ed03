// What the wrapper in a pod is asked at the function's URL, and how its answers are read.
import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Reply } from "../../base/http/send";
import {
  ECHO_STATUS,
  FROM_HEADER,
  KEY_HEADER,
  type LogsAnswer,
  QUESTION_HEADER,
  type RevisionAnswer,
} from "../../pod/protocol/questions";
import { findRevision } from "../../pod/protocol/wrapper";
import type { SlessApi } from "./api";
import { type Answer, askWrapper, call } from "./route";

export interface Pod extends RevisionAnswer {
  /** It answers the other questions too. Any other pod would hand them to the user's code. */
  takesQuestions: boolean;
}

const revisionAnswer = z.object({ revision: z.string(), ready: z.boolean(), why: z.string().optional() });
const echoAnswer = z.object({ method: z.string(), target: z.string(), host: z.string() });
const logsAnswer = z.object({
  pod: z.string(),
  first: z.int().nonnegative(),
  lines: z.array(z.object({ time: z.number(), text: z.string() })),
});

/** Undefined unless a wrapper has answered. One that gives nothing but its revision does so only once it has loaded. */
export function podOf({ text, json }: Reply): Pod | undefined {
  const revision = findRevision(text);
  if (!revision) return undefined;
  // This answer has been through the runtime, which may have put it inside something of its own.
  if (text.includes("lacksPort")) return { revision, ready: false, lacksPort: true, takesQuestions: false };
  const { data } = revisionAnswer.safeParse(json);
  return { revision, ready: data?.ready ?? true, why: data?.why, takesQuestions: data !== undefined };
}

/** Two in a row, or a balancer that takes turns between an old pod and a new one could always pick the same. */
export async function askTwice(api: SlessApi, name: string): Promise<Answer[]> {
  return [await askWrapper(api, name), await askWrapper(api, name)];
}

/** The questions that need the function's key. */
export class KeyHolder {
  private constructor(private readonly ask: (question: string, headers?: Record<string, string>) => Promise<Reply>) {}

  /** Undefined unless each of `answers`, which must be fresh, is from a wrapper that keeps the key from the user's code. */
  static after(answers: Answer[], api: SlessApi, name: string, key: string): KeyHolder | undefined {
    if (!answers.every(({ reply }) => podOf(reply)?.takesQuestions)) return undefined;
    const { method } = answers.at(-1)!;
    return new KeyHolder((question, headers) =>
      call(api, method, api.urlOf(name), { headers: { [QUESTION_HEADER]: question, [KEY_HEADER]: key, ...headers } }),
    );
  }

  async revision(): Promise<Pod | undefined> {
    return podOf(await this.ask("revision"));
  }

  async logs(from = 0): Promise<{ reply: Reply; logs?: LogsAnswer }> {
    const reply = await this.ask("logs", { [FROM_HEADER]: String(from) });
    return { reply, logs: logsAnswer.safeParse(reply.json).data };
  }
}

/** What the proxy loses of a call and its reply. `lost` is undefined if the reply is not the wrapper's. */
export async function askEcho(api: SlessApi, name: string, method: string): Promise<{ reply: Reply; lost?: string[] }> {
  const [path, query] = ["/pulumi-sless/echo", `?n=${randomBytes(4).toString("hex")}`];
  const reply = await call(api, method, api.urlOf(name) + path + query, { headers: { [QUESTION_HEADER]: "echo" } });
  const target = echoAnswer.safeParse(reply.json).data?.target;
  if (target === undefined) return { reply };
  const passed = { path: target.includes(path), query: target.includes(query), status: reply.status === ECHO_STATUS };
  return { reply, lost: Object.entries(passed).flatMap(([part, isPassed]) => (isPassed ? [] : part)) };
}
