// Waits until a pod of the new revision says that it is ready, or until it is clear that none will.
import { NotYet } from "../../base/http/deadline";
import { bodyOf } from "../../base/http/retry";
import { workloadSchedule } from "../../base/http/schedule";
import type { Reply } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { STAMP_VARIABLE, withStamp } from "../../pod/protocol/wrapper";
import type { SlessApi } from "./api";
import { WAITS, workloadNamespace } from "./assumptions";
import { badRelease, failureOfJob, failureOfPod, failureToLoad, LACKS_PORT, type Release } from "./bad-release";
import { podOf } from "./questions";
import { type Answer, askWrapper, loadErrorOf, notAnswering } from "./route";
import { StartCheck, type StartCheckOrders } from "./start-check";

/** A runtime may load the wrapper only at its first call, which is then too late to take over. */
const PORT_GRACE_MS = 3000;
const LOCAL_PODS_MS = 10_000;

export interface NewRelease extends Release, Omit<StartCheckOrders, "wrapperKey"> {
  /** It is on a local cloud, whose pods start at once. */
  isLocal: boolean;
}

/** How long an app may take to start: a fifth of the step's limit, but a minute if half of the limit allows that. */
export function timeToStart(limitMs: number): number {
  return Math.max(limitMs / 5, Math.min(limitMs / 2, 60_000));
}

/** Returns the ready pod's answer, or undefined if `absentForMs` passes with no route at all. */
export async function awaitNewPods(
  api: SlessApi,
  release: NewRelease,
  absentForMs: number,
): Promise<Answer | undefined> {
  const wait = new Wait(api, { ...release }, absentForMs);
  try {
    const what = `the new code to answer at ${api.urlOf(release.name)}`;
    return await api.deadline.until(what, (waitedMs) => wait.look(waitedMs), workloadSchedule);
  } finally {
    await wait.check?.end();
  }
}

class Wait {
  check?: StartCheck;
  private readonly startMs: number;
  private readonly overdueMs: number;
  /** When a new pod first answered, though it was not ready. */
  private liveAtMs?: number;

  constructor(
    private readonly api: SlessApi,
    private readonly release: NewRelease,
    private readonly absentForMs: number,
  ) {
    const { limitMs } = api.deadline;
    this.startMs = timeToStart(limitMs);
    this.overdueMs = Math.min(release.isLocal ? LOCAL_PODS_MS : WAITS.newPodsMs, limitMs / 5);
  }

  async look(waitedMs: number): Promise<Answer | undefined | NotYet> {
    const { api, release } = this;
    const answer = await askWrapper(api, release.name);
    const { sender, reply } = answer;
    const pod = podOf(reply);
    const isNew = pod !== undefined && (await this.isNew(pod.revision, waitedMs));
    if (isNew && pod.ready) return answer;
    if (sender === "absent" && waitedMs >= this.absentForMs) return undefined;

    const loadError = loadErrorOf(reply, waitedMs);
    if (loadError !== undefined) throw await badRelease(api, release, failureToLoad(loadError));
    if (isNew) return this.whileLive(pod.lacksPort, waitedMs);
    if (sender !== "function" && sender !== "no pods") return notAnswering(api, release.name, sender, reply);

    const found = await this.consultCheck(waitedMs);
    const { why, details } =
      sender === "function" ? stillOld(api, reply, pod?.revision) : notAnswering(api, release.name, sender, reply);
    return new NotYet(why, { ...details, next: [found, details.next].filter(Boolean).join(" ") });
  }

  private async isNew(running: string, waitedMs: number): Promise<boolean> {
    const { kind, name, revision } = this.release;
    if (running === revision) return true;
    // An edit on the platform may have dropped our stamp, which no refresh reports. Pods that run our upload with the
    // settings that sless has now are as new as there will be. A read is trusted only once it cannot be lagging.
    if (waitedMs <= WAITS.cacheLagMs || withStamp(running) !== withStamp(revision!)) return false;
    const live = await this.api.get(kind, name);
    if (!live || running !== withStamp(running, live.env?.[STAMP_VARIABLE])) return false;
    this.release.revision = running;
    return true;
  }

  /** The platform sends calls to a pod that is not ready, so that pod can be asked why. */
  private async whileLive(lacksPort: boolean | undefined, waitedMs: number): Promise<NotYet> {
    const { api, release, startMs } = this;
    const liveForMs = waitedMs - (this.liveAtMs ??= waitedMs);
    const isLastLook = api.deadline.remainingMs === 0;
    if (lacksPort && (liveForMs >= PORT_GRACE_MS || isLastLook)) throw await badRelease(api, release, LACKS_PORT);
    if (liveForMs >= startMs || isLastLook) {
      throw await badRelease(api, release, await failureOfPod(api, release, Math.min(liveForMs, startMs)));
    }
    return new NotYet("the new release is live, and not ready");
  }

  /** Starts the check once the pods are overdue, and fails if it does. Otherwise returns what there is to say of it. */
  private async consultCheck(waitedMs: number): Promise<string | undefined> {
    const { api, release, startMs } = this;
    const { wrapperKey } = release;
    if (!wrapperKey || waitedMs < this.overdueMs) return undefined;
    const { result } = (this.check ??= new StartCheck(api, { ...release, wrapperKey }, startMs));
    if (!result) return "A job that was to show why has not ended.";
    if (result instanceof Problem) return `No job could show why: ${result.message}`;

    const failure = failureOfJob(result, startMs);
    if (!failure) {
      return "The app does start in a job, so the pods may be killed by a liveness probe or at memoryMb, or find no room.";
    }
    // A job may be killed for a reason of its own, so the pods get their whole time.
    if (failure.isSure || waitedMs >= startMs) throw await badRelease(api, release, failure);
    return "A job that started the app ended before it was ready: raise memoryMb.";
  }
}

function stillOld(api: SlessApi, reply: Reply, running?: string): NotYet {
  const why = running ? "an old pod still answers" : `the reply (${reply.status}) is not from the new code`;
  return new NotYet(why, {
    said: running ? undefined : `It sent: ${bodyOf(reply)}`,
    fromUserCode: true,
    next:
      `See \`kubectl -n ${workloadNamespace(api.namespace)} get pods\`, and their logs. ` +
      "Operators before v0.1.11 start none after a build, and runtime images before v0.1.1 ignore the entrypoint. " +
      "If the code was changed outside Pulumi, run `pulumi refresh`.",
  });
}
