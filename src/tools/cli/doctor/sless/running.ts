// What only running code can show. The workloads are built side by side, so the wait is that of one build.
import { formatDuration } from "../../../../base/duration";
import { isSuccess, type Reply } from "../../../../base/http/send";
import type { Instance, Json } from "../../../../clients/nubes/wire";
import { JOB_SUCCEEDED } from "../../../../clients/sless/assumptions";
import { confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { built, probePut, probeSecondUpload, probeSource, probeUpload, uploadLarge } from "./builds";
import { Calls, isAbsent, judgeDollars } from "./calls";
import { databaseVariable, probeDatabase } from "./database";
import { archive, echoIn, LARGE_MIB } from "./handler";
import { describe, type Probe } from "./probe";
import { judgeBuildFields } from "./shapes";
import type { Throwaways } from "./throwaways";
import { languagesToProbe, probeWebApp } from "./web";

/** Returns the event that a handler got, if one could be called. */
export async function probeRunning(probe: Probe, objects: Throwaways, postgres?: Instance): Promise<unknown> {
  const { findings } = probe;
  const calls = new Calls(probe);
  await findings.check("A24", () => calls.probeProxy(`${objects.prefix}absent`));

  let uploaded: string | undefined;
  await findings.check("A10", async () => {
    const name = await objects.mustCreate("function", objects.workload);
    if (await probeUpload(probe, name)) uploaded = name;
  });
  const name = uploaded;
  if (!name) return findings.excuse("sless", "no code could be uploaded");

  const languages = calls.arePossible ? languagesToProbe(probe) : [];
  await Promise.all([
    ...languages.map((language) => findings.check("A40", () => probeWebApp(probe, objects, language))),
    findings.check("A6", () => probeFunction(probe, objects, calls, name)),
    findings.check("A6", () => probeService(probe, objects, calls, postgres)),
    findings.check("A23", () => probeLargeService(probe, objects, calls)),
  ]);
  return calls.event;
}

async function probeFunction(probe: Probe, objects: Throwaways, calls: Calls, name: string): Promise<void> {
  const { findings, pace } = probe;
  const live = await built(probe, "function", name);
  if (!live) return;
  findings.note("A19", judgeBuildFields(live));

  const publish = async (): Promise<Verdict | void> => {
    if (!calls.arePossible) return;
    if (await probe.watch(pace.quietMs, async () => !isAbsent(await probe.call(name)))) {
      findings.note(
        "A6",
        unfixable("a function has a public URL without a trigger, so `up` refuses one that has no HTTP trigger"),
      );
    }
    await objects.mustCreate("trigger", { type: "http", function: name });
    if (await calls.awaitEcho("function", name)) return confirmed();
  };
  await Promise.all([
    findings.check("A11", () => probeSource(probe, name)),
    findings.check("A8", () => probeJob(probe, objects, name)),
    findings.check("A6", publish),
  ]);
  await findings.check("A20", () => probePut(probe, objects, name, live));
}

async function probeJob(probe: Probe, objects: Throwaways, target: string): Promise<Verdict> {
  const marker = `${objects.prefix}event`;
  const name = await objects.mustCreate("job", {
    function: target,
    runId: 1,
    eventJson: JSON.stringify({ marker }),
  });
  let job: Json | undefined;
  await probe.watch(probe.pace.settleMs, async () => {
    job = await probe.raw("job", name);
    return job?.phase === "Failed" || JOB_SUCCEEDED.test(String(job?.phase));
  });
  const [phase, message] = [String(job?.phase), String(job?.message ?? "")];
  if (!JOB_SUCCEEDED.test(phase))
    return unfixable(`a job that should succeed is ${phase} (${message || "no message"})`);
  if (phase !== "Succeeded") return tolerated(`a job that succeeded is ${phase}`);
  if (message.includes(marker)) return confirmed("a job ran, and got its event");
  if (message.includes("hasVariable")) return unfixable("a job's event is kept, but does not reach its handler");
  return tolerated("a job's message does not hold what its handler returned");
}

async function probeService(
  probe: Probe,
  objects: Throwaways,
  calls: Calls,
  postgres?: Instance,
): Promise<Verdict | void> {
  const { findings } = probe;
  const env = { ...objects.workload.env, ...(postgres && databaseVariable(postgres)) };
  const name = await objects.mustCreate("service", { ...objects.workload, env });
  const reply = await probe.upload("service", name, archive());
  if (!isSuccess(reply)) return unfixable(`a service's upload gives ${describe(reply)}, unlike a function's`);
  const echo = (await built(probe, "service", name)) && (await calls.awaitEcho("service", name));
  if (!echo) return;

  findings.note("A36", judgeDollars(echo));
  await Promise.all([
    findings.check("A15", () => calls.recordEvent(name)),
    findings.check("database", () => probeDatabase(probe, name, postgres)),
    findings.check("A25", () => probeSlowCall(probe, name)),
  ]);
  await findings.check("A21", () => probeDeletion(probe, objects, name));
  let last!: Reply;
  if (await probe.watch(probe.pace.settleMs, async () => isAbsent((last = await probe.call(name))))) return confirmed();
  return unfixable(
    `a deleted service's URL still gives ${last.status}: its Kubernetes Service and Ingress, ${name}, are left`,
  );
}

async function probeSlowCall(probe: Probe, name: string): Promise<Verdict> {
  const { slowCallMs, requestMs } = probe.pace;
  const reply = await probe.call(name, { order: `doctor-sleep-${slowCallMs}` }, "", slowCallMs + requestMs);
  const call = `a call of ${formatDuration(slowCallMs)}`;
  if (echoIn(reply)) return confirmed(`${call} is answered`);
  return unfixable(
    `${call}, within the timeout, gives ${describe(reply)}. For long calls, try a function and a trigger`,
  );
}

async function probeDeletion(probe: Probe, objects: Throwaways, name: string): Promise<Verdict> {
  if (!isSuccess(await objects.delete("service", name))) return notChecked("the delete was refused");
  if (await probe.raw("service", name)) return confirmed();
  if (echoIn(await probe.call(name))) return tolerated("a deleted service reads as gone while its URL still answers");
  return notChecked("the service had gone before it could be read");
}

async function probeLargeService(probe: Probe, objects: Throwaways, calls: Calls): Promise<Verdict | void> {
  const name = await objects.mustCreate("service", objects.workload);
  const zip = await uploadLarge(probe, name);
  const live = await built(probe, "service", name);
  if (!live) return;
  const echo = await calls.awaitEcho("service", name);
  await probe.findings.check("A22", () => probeSecondUpload(probe, name, live, zip));
  if (echo?.hasDependency) return confirmed(`${LARGE_MIB} MiB with a package.json`);
  if (echo) return unfixable("what package.json asks for is not installed, so bundle it with the code");
}
