// Runs a program once, in a job, with a function's code and variables.
import { randomBytes } from "node:crypto";
import { Problem } from "../../../base/problem";
import { keepSecret } from "../../../base/redact";
import { eventJsonOf, runOnce } from "../../../clients/sless/jobs";
import { createObject, deleteObject, mustGet, readBack } from "../../../clients/sless/objects";
import { loadedEntrypoint } from "../../../clients/sless/workload";
import { readRun, runEvent, type RunResult } from "../../../pod/protocol/command";
import { WRAPPER_ENTRYPOINT } from "../../../pod/protocol/wrapper";
import type { Deployed } from ".";
import { withTemporaryJob } from "./temporary";

export const RUN_LIMIT_SEC = 900;
/** The event reaches the pod in a variable or an argument, and Linux allows one 128 KiB. */
const MAX_ARGUMENT_BYTES = 64 * 1024;

export async function runCommand(
  stack: Deployed,
  name: string,
  argv: string[],
): Promise<{ result: RunResult; leftover?: Problem }> {
  const usersOwn = stack.functions.filter(({ isUsersOwn }) => isUsersOwn);
  const { kind, saved } = stack.function(name, usersOwn);
  if (kind === "service") {
    throw new Problem(`"${name}" is a Service, and sless runs no job of one.`, {
      next: "Make it an HttpFunction, or name a function that has the same code.",
    });
  }
  if (!saved.wrapperKey) {
    throw new Problem(`"${name}" has no wrapper that could run a command.`, {
      next: "If an earlier release deployed it, run `pulumi up`. With wrapper: false, or on go1.21, it has none.",
    });
  }
  if (Buffer.byteLength(JSON.stringify(argv)) > MAX_ARGUMENT_BYTES) {
    throw new Problem(`the command is longer than ${MAX_ARGUMENT_BYTES / 1024} KiB.`, {
      next: "Put it in a file of the function's folder.",
    });
  }
  const id = randomBytes(6).toString("hex");
  const event = runEvent({ id, key: saved.wrapperKey, argv, timeoutSec: RUN_LIMIT_SEC });
  keepSecret(event);

  return withTemporaryJob(stack, saved.site, async (api, job) => {
    // Without the wrapper or without its event, the job would be a call of the user's handler.
    if (loadedEntrypoint(await mustGet(api, "function", saved.name)) !== WRAPPER_ENTRYPOINT) {
      throw new Problem(`"${name}" has been changed outside Pulumi.`, { next: "Run `pulumi up --refresh`." });
    }
    const trial = { name: job, function: saved.name, runId: 0, eventJson: eventJsonOf(event) };
    await createObject(api, "job", trial);
    await readBack(api, "job", trial);
    await deleteObject(api, "job", job);

    const { message = "" } = await runOnce(api, { name: job, function: saved.name }, event);
    const { output, ending } = readRun(id, message);
    if (ending) return { output, ...ending };
    const printed = Buffer.concat(output.map(({ bytes }) => bytes)).toString();
    throw new Problem("the job's output lacks its end, so it is unknown how the command ended, or whether it ran.", {
      said: [
        printed && `It printed: ${printed}`,
        `sless said: ${message.replace(/^sless-output-.*\n?/gm, "") || "nothing"}`,
      ]
        .filter(Boolean)
        .join("\n"),
      next: "A job is killed if it needs more than the function's memoryMb. `pulumi-sless doctor --write` checks that a job's output comes back.",
    });
  });
}
