import { formatDuration } from "../../../../base/duration";
import type { Instance } from "../../../../clients/nubes/wire";
import type { SlessSettings } from "../../../../base/settings";
import type { Visit } from "../shared/visit";
import { probeFields } from "./fields";
import { Probe } from "./probe";
import { probeAccess, probeReads } from "./reads";
import { probeRunning } from "./running";
import { Throwaways } from "./throwaways";

const PROGRESS_EVERY_MS = 30_000;

/** Returns the event that a handler got, if one was called. */
export async function examineSless(
  visit: Visit,
  settings: SlessSettings,
  postgres?: Promise<Instance | undefined>,
): Promise<unknown> {
  const { findings, pace, signal } = visit;
  const probe = new Probe(visit, settings);
  if (!(await probeAccess(probe))) return findings.excuse("sless", "the API or the namespace cannot be read");
  await probeReads(probe);
  if (!visit.write) return findings.excuse("sless", "it takes --write");

  const objects = new Throwaways(probe);
  visit.progress(`Making throwaway objects named ${objects.prefix}*. Their builds may take a few minutes.`);
  probe.allow(pace.buildMs + 3 * pace.settleMs, signal);
  const start = performance.now();
  const tell = (): void =>
    visit.progress(`Still building and calling them (${formatDuration(performance.now() - start)}).`);
  const timer = setInterval(tell, PROGRESS_EVERY_MS);
  try {
    return (await probeFields(probe, objects)) ? await probeRunning(probe, objects, await postgres) : undefined;
  } finally {
    clearInterval(timer);
    if (signal.aborted) findings.excuse("sless", "interrupted");
    visit.progress("Removing the throwaway objects.");
    probe.allow(pace.settleMs + pace.requestMs);
    await findings.check("clean-up", () => objects.removeAll());
  }
}
