// A database's internal host is out of reach from here, so SQL goes to it as the event of a job.
import { randomBytes } from "node:crypto";
import { Problem } from "../../base/problem";
import { keepSecret } from "../../base/redact";
import type { SlessApi } from "./api";
import { runOnce } from "./jobs";
import { encode, type Operation, readAnswer, type Requests, type Results, type SqlEvent } from "../../pod/protocol/sql";
import type { Target } from "../../pod/protocol/sql";

/** Has the function `runner` carry out one request, in a job called `job`. The caller deletes that job. */
export async function runSql<Op extends Operation>(
  api: SlessApi,
  { runner, job }: { runner: string; job: string },
  request: { op: Op; target: Target } & Requests[Op],
): Promise<Results[Op]> {
  const event: SqlEvent = { id: randomBytes(6).toString("hex"), request: encode(request) };
  keepSecret([request.target.password, event.request]);
  const { message } = await runOnce(api, { name: job, function: runner }, event);

  // The phase says only that a pod has ended. One that never got its event, or ran other code, ends well too.
  const answer = readAnswer<Op>(event.id, message ?? "");
  if (!answer) {
    throw new Problem("the job's output lacks its result, so it is unknown whether the SQL ran.", {
      said: `sless said: ${message ?? "nothing"}`,
      next: "Operators from before March 2026 lose a job's output. `pulumi-sless doctor --write` checks that.",
    });
  }
  if ("error" in answer) throw new Problem("the SQL failed.", { said: answer.error });
  return answer.result;
}
