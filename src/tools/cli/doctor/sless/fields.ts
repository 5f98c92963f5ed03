// What objects that are never built can show: the names of fields, and what the server accepts.
import { Problem } from "../../../../base/problem";
import { errorOf } from "../../../../clients/sless/api";
import { DEFAULTS, NAME, RUNTIMES, TEXTS } from "../../../../clients/sless/assumptions";
import { differences } from "../../../../clients/sless/objects";
import { decode } from "../../../../clients/sless/wire";
import { confirmed, fixable, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { describe, namesIn, type Probe } from "./probe";
import { rightNamespace, wrongNamespace } from "./reads";
import { judgeReference } from "./shapes";
import type { Created, Throwaways } from "./throwaways";

/** Returns whether a function can be created at all. */
export async function probeFields(probe: Probe, objects: Throwaways): Promise<boolean> {
  const { findings } = probe;
  let target: string | undefined;
  await findings.check("A9", async () => {
    try {
      findings.note("A15", await probeRuntimes(probe, objects));
      findings.note("A17", await probeVariables(probe, objects));
      target = await objects.mustCreate("function", objects.workload);
      findings.note("A3", rightNamespace(probe));
    } catch (error) {
      if (!(error instanceof Problem && TEXTS.unknownNamespace.test(error.said ?? ""))) throw error;
      findings.note("A3", wrongNamespace(error));
    }
  });
  const name = target;
  if (!name) return false;

  await findings.check("A18", () => probeReference(probe, objects, name));
  await Promise.all([
    findings.check("A7", () => probeSchedule(objects, name)),
    findings.check("A8", () => probeJobFields(probe, objects, name)),
    findings.check("A14", () => probeNames(objects)),
    findings.check("A16", () => probeLimits(probe, objects, name)),
  ]);
  return true;
}

/** The refusal of an unknown runtime lists the known ones. */
async function probeRuntimes({ visit }: Probe, objects: Throwaways): Promise<Verdict> {
  const { reply } = await objects.create("service", { ...objects.workload, runtime: "unknown" });
  const list = /supported values: (.*)/.exec(errorOf(reply) ?? "")?.[1] ?? "";
  const offered = [...list.matchAll(/"([^"]+)"/g)].map(([, runtime]) => runtime!);
  const choose = (family: string, usual: string): string => {
    const names = [visit.runtime ?? "", usual, ...offered].filter((name) => name.startsWith(family));
    return names.find((name) => offered.includes(name)) ?? names[0]!;
  };
  objects.workload.runtime = choose("node", objects.workload.runtime);
  objects.pythonRuntime = choose("python", objects.pythonRuntime);
  if (offered.length === 0) return notChecked("sless does not list its runtimes");

  const missing = (visit.runtime ? [visit.runtime] : RUNTIMES).filter((name) => !offered.includes(name));
  const detail = `the runtimes are ${offered.join(", ")}`;
  if (missing.length === 0) return confirmed(detail);
  const advice = "Give your functions one of these as `runtime`, and name it here with --runtime";
  return fixable(`${detail}, without ${missing.join(", ")}. ${advice}`, "allowUnknownRuntime", "true");
}

async function probeVariables(probe: Probe, objects: Throwaways): Promise<Verdict> {
  let accepted = false;
  let last!: Created;
  const found = await probe.search("envField", async (settings) => {
    last = await objects.create("function", objects.workload, { settings });
    accepted ||= last.stored !== undefined;
    const env = last.stored && decode(last.stored, { ...probe.settings, ...settings }).env;
    return env?.DOCTOR_PROBE !== undefined;
  });
  if (!accepted) throw probe.api().refusal("creating a function", last.reply);
  return probe.outcome("envField", found, "it");
}

async function probeReference(probe: Probe, objects: Throwaways, target: string): Promise<Verdict> {
  let last!: Created;
  const works = async (settings: object): Promise<boolean> => {
    last = await objects.create("trigger", { type: "http", function: target }, { settings });
    return last.stored !== undefined;
  };
  const found = await probe.search("functionField", works, () => namesIn(last.reply));
  return last.stored ? judgeReference(probe, last.stored) : probe.outcome("functionField", found, "it");
}

async function probeSchedule(objects: Throwaways, target: string): Promise<Verdict> {
  // Its function has no code, so it would be harmless even at New Year.
  const schedule = "0 0 1 1 *";
  const { reply, stored } = await objects.create("trigger", { type: "cron", function: target, schedule });
  if (!stored) return unfixable(`"${schedule}" gives ${describe(reply)}`);
  return stored.schedule === schedule
    ? confirmed("it is accepted and kept")
    : unfixable("it does not read back as sent");
}

async function probeJobFields(probe: Probe, objects: Throwaways, target: string): Promise<Verdict> {
  const job = { function: target, runId: 0, eventJson: '{"from":"doctor"}' };
  let accepted = false;
  let last!: Created;
  const found = await probe.search("eventField", async (settings) => {
    last = await objects.create("job", job, { settings });
    accepted ||= last.stored !== undefined;
    return !!last.stored && decode(last.stored, { ...probe.settings, ...settings }).eventJson === job.eventJson;
  });
  if (!accepted) return unfixable(`creating a job gives ${describe(last.reply)}`);
  return probe.outcome("eventField", found, "the event's field");
}

async function probeNames(objects: Throwaways): Promise<Verdict> {
  const longest = await objects.create("function", objects.workload, { nameLength: NAME.maxLength });
  if (longest.stored) return confirmed("one is accepted");
  const usual = await objects.create("function", objects.workload, { nameLength: NAME.safeLength });
  if (usual.stored) return tolerated(`only shorter ones are accepted, and the client warns above ${NAME.safeLength}`);
  return fixable(`${NAME.safeLength} give ${describe(usual.reply)}, so long names must be shortened by hand`, "name");
}

async function probeLimits(probe: Probe, objects: Throwaways, target: string): Promise<Verdict> {
  const { runtime, entrypoint, memoryMb, timeoutSec } = objects.workload;
  const sent = { runtime, entrypoint, memoryMb, timeoutSec };
  const faults = differences(sent, decode(await probe.raw("function", target), probe.settings));
  if (faults.length > 0) return unfixable(`they do not read back as sent: ${faults.join(", ")}`);

  const wire = { memory_mb: undefined, timeout_sec: undefined };
  const { reply, stored } = await objects.create("function", objects.workload, { wire });
  if (!stored) return tolerated(`leaving them out gives ${describe(reply)}`);
  const others = differences(DEFAULTS, decode(stored, probe.settings));
  return others.length > 0 ? tolerated(`by default ${others.join(", and ")}`) : confirmed();
}
