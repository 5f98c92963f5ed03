import { isUtf8 } from "node:buffer";
import { parseJson, type Reply, send } from "../../../base/http/send";
import { Problem } from "../../../base/problem";
import { hasSucceeded, runOnce } from "../../../clients/sless/jobs";
import { bearer } from "../../../clients/sless/route";
import type { Deployed } from ".";
import type { Invocation } from "./invocation";
import { hasLongNumber, JsonText } from "./json-text";
import type { DeployedFunction } from "./model";
import { withTemporaryJob } from "./temporary";

/** The proxy waits this much longer than the function may take. */
const MARGIN_MS = 10_000;

/** Calls a function at its URL, with POST if there is `data`. One that has none is run in a job. */
export async function invoke(
  stack: Deployed,
  name: string,
  data?: unknown,
): Promise<{ result: Invocation; leftover?: Problem }> {
  const usersOwn = stack.functions.filter(({ isUsersOwn }) => isUsersOwn);
  const target = stack.function(name, usersOwn);
  const { kind, saved, triggers } = target;
  if (kind === "service" || triggers.some((trigger) => trigger.saved.type === "http")) {
    const { status, text } = await call(stack, target, data);
    const bytes = Buffer.from(text, "latin1");
    const output = bytes.toString();
    const content = isUtf8(bytes)
      ? { json: parseJson(output.replace(/^\uFEFF/, "")) }
      : { base64: bytes.toString("base64") };
    return { result: { ok: status < 400, status, output, ...content } };
  }
  if (data instanceof JsonText && hasLongNumber(data.text)) {
    throw new Problem("the data has a number that is too long for a job's event, and would be rounded.", {
      next: "Nothing was run. Put it in quotes.",
    });
  }
  const event = data instanceof JsonText ? data.value : data;
  return withTemporaryJob(stack, saved.site, async (api, job) => {
    const ended = await runOnce(api, { name: job, function: saved.name }, event === undefined ? {} : event);
    const output = ended.message ?? "";
    return { ok: hasSucceeded(ended), output, json: parseJson(output.trimEnd().split("\n").at(-1)!) };
  });
}

/** Once only, since the call may have an effect. */
async function call(stack: Deployed, { saved }: DeployedFunction, data: unknown): Promise<Reply> {
  const url = stack.sless(saved.site, 0).urlOf(saved.name);
  const content = data === undefined ? undefined : { "Content-Type": "application/json" };
  const reply = await send({
    method: content ? "POST" : "GET",
    url,
    headers: { ...content, ...bearer(saved.token) },
    body: content && Buffer.from(data instanceof JsonText ? data.text : JSON.stringify(data)),
    // Each byte is one character, so that none is lost.
    encoding: "latin1",
    timeoutMs: saved.timeoutSec * 1000 + MARGIN_MS,
    signal: stack.signal,
  });
  stack.signal?.throwIfAborted();
  if (reply.status === 0)
    throw new Problem(`${url} did not answer: ${reply.text}.`, { next: "The function may have run." });
  return reply;
}
