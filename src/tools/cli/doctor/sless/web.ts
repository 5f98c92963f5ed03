// What the wrapper assumes of a pod: that it can take its port (A40), and that only a ready one gets calls (A39).
import { formatDuration } from "../../../../base/duration";
import { isSuccess, type Reply } from "../../../../base/http/send";
import { type Pod, podOf } from "../../../../clients/sless/questions";
import { encode, type WorkloadSpec } from "../../../../clients/sless/wire";
import { REVISION_REQUEST } from "../../../../pod/protocol/questions";
import { PROBE_VARIABLE, ROUTE_VARIABLE, STAMP_VARIABLE } from "../../../../pod/protocol/wrapper";
import { confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { built } from "./builds";
import { describe, type Probe } from "./probe";
import { probeAddress, probePassage, probeRedirects, probeStreaming } from "./proxy";
import type { Throwaways } from "./throwaways";
import { buildWebApp, type Language, NOT_INSTALLED } from "./web-apps";

/** Both, unless --runtime names one. Go has no wrapper, and Node's app then shows what the proxy does. */
export function languagesToProbe({ visit: { runtime } }: Probe): Language[] {
  if (runtime === undefined) return ["Node", "Python"];
  return [runtime.startsWith("python") ? "Python" : "Node"];
}

/** Deploys a web app as `HttpFunction` does, and calls it. */
export async function probeWebApp(probe: Probe, objects: Throwaways, language: Language): Promise<Verdict | void> {
  const { findings, pace } = probe;
  const runtime = language === "Node" ? objects.workload.runtime : objects.pythonRuntime;
  const artifact = await buildWebApp(language, runtime);
  const name = objects.newName();
  const env = { [ROUTE_VARIABLE]: probe.api().urlOf(name) };
  const spec = { ...objects.workload, name, runtime, entrypoint: artifact.entrypoint, env };
  await objects.mustCreate("function", spec);
  const upload = await probe.upload("function", name, artifact.zip());
  if (!isSuccess(upload)) throw probe.api().refusal("uploading the code", upload);
  if (!(await built(probe, "function", name))) return;
  await objects.mustCreate("trigger", { type: "http", function: name });

  let reply!: Reply;
  await probe.watch(pace.settleMs, async () => {
    const pod = podOf((reply = await askRevision(probe, name)));
    return pod?.ready || pod?.lacksPort || reply.text.includes(NOT_INSTALLED);
  });
  if (reply.text.includes(NOT_INSTALLED)) {
    const cause = "what requirements.txt asks for is not installed, so Python functions need wrapper: false";
    findings.note("A23", unfixable(cause));
    return notChecked("Python's wrapper needs its dependencies");
  }
  const pod = podOf(reply);
  if (!pod?.ready) {
    const cause = pod?.lacksPort ? "the runtime keeps its port" : `a wrapped app gives ${describe(reply)}`;
    return unfixable(`in ${language} ${cause}, so only handlers with wrapper: false work`);
  }
  if (language === "Python") findings.note("A23", confirmed("a requirements.txt is installed"));
  findings.note("A40", confirmed(`in ${language}`));

  await findings.check("A24", async () => {
    const { verdict, host } = await probePassage(probe, name);
    findings.note("A24", verdict);
    if (host === undefined) return;
    await findings.check("A38", () => probeRedirects(probe, name, host));
    await findings.check("A41", () => probeStreaming(probe, name));
    await findings.check("A42", () => probeAddress(probe, name));
  });
  await findings.check("A39", () => probeReadiness(probe, spec, pod));
}

function askRevision(probe: Probe, name: string): Promise<Reply> {
  return probe.request(name, { method: "POST", headers: REVISION_REQUEST, body: REVISION_REQUEST });
}

/** Rolls out a pod that is slow to get ready, and sees whether it gets calls before that. */
async function probeReadiness(probe: Probe, spec: WorkloadSpec, old: Pod): Promise<Verdict> {
  const { quietMs, settleMs } = probe.pace;
  const delayMs = 3 * quietMs;
  const slowProbe = JSON.stringify({ path: `/ready?${delayMs}`, expectStatus: 200 });
  const env = { ...spec.env, [PROBE_VARIABLE]: slowProbe, [STAMP_VARIABLE]: "slow" };
  const api = probe.api();
  const put = await api.request("PUT", api.pathOf("function", spec.name), encode({ ...spec, env }, probe.settings));
  if (!isSuccess(put)) return notChecked(`a change of the function gives ${describe(put)}`);

  let [lastReplyAt, unwatchedMs] = [performance.now(), 0];
  const pod = await probe.watch(settleMs + delayMs, async () => {
    unwatchedMs = performance.now() - lastReplyAt;
    const answered = podOf(await askRevision(probe, spec.name));
    lastReplyAt = performance.now();
    return answered?.revision !== old.revision && answered;
  });
  if (!pod) return notChecked(`no new pod answered within ${formatDuration(settleMs + delayMs)} of a change`);
  if (!pod.ready)
    return tolerated("a pod gets calls before it is ready, so a bad release goes live, and `up` then fails");
  return unwatchedMs < delayMs
    ? confirmed("a slow pod got no call until it was ready")
    : notChecked("this machine stalled");
}
