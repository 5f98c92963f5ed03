// What `dev` shows of a deployment. Pulumi's own display prints each message twice, among a line for every step's start.
import type { EngineEvent } from "@pulumi/pulumi/automation";
import { paint, relay, say } from "../shared/terminal";

const DONE: Record<string, string> = { create: "Created", update: "Updated", delete: "Deleted", replace: "Replaced" };

/** The engine's frame around an error, and advice that is for a real cluster. */
const NOISE =
  /^(update failed|\d+ errors? occurred:|Its output is among|Its last output:$|Its log, unless the pods are gone)/;
const LEAD = /^(sless said: |\* )/;

export class Digest {
  private unfinished = "";
  private isDeploying = false;
  /** The lines on the screen since this deployment began. */
  private readonly shown = new Set<string>();
  /** They are not repeated at each save. */
  private readonly warnings = new Set<string>();

  /** A function's output is shown as it comes, and an error need not quote it again. */
  noteShown(line: string): void {
    if (this.isDeploying) this.shown.add(line.trim());
  }

  /** Takes the output of `pulumi up --json`: an event on each line. Any other line is passed on. */
  readonly onOutput = (text: string): void => {
    const lines = (this.unfinished + text).split("\n");
    this.unfinished = lines.pop()!;
    for (const line of lines) {
      if (line.startsWith('{"sequence":')) this.onEvent(JSON.parse(line) as EngineEvent);
      else if (line.trim() !== "") relay(`${line}\n`);
    }
  };

  private onEvent({ preludeEvent, summaryEvent, resOutputsEvent, diagnosticEvent, policyEvent }: EngineEvent): void {
    if (preludeEvent ?? summaryEvent) {
      this.isDeploying = preludeEvent !== undefined;
      this.shown.clear();
    }
    const { op = "", type = "", urn = "", new: now, old } = resOutputsEvent?.metadata ?? {};
    if (DONE[op] && (now ?? old)?.custom && !/^pulumi:providers:|sless:Identity$/.test(type)) {
      relay(`${DONE[op]} ${type.split(":").at(-1)} ${urn.split("::").at(-1)}\n`);
    }
    if (policyEvent) say(policyEvent.message.trimEnd());
    if (diagnosticEvent && !diagnosticEvent.ephemeral)
      this.onMessage(diagnosticEvent.severity, diagnosticEvent.message.trimEnd());
  }

  private onMessage(severity: string, message: string): void {
    if (severity === "warning") {
      if (!this.warnings.has(message)) say(`${paint("yellow", "warning:", process.stderr)} ${message}`);
      return void this.warnings.add(message);
    }
    if (severity === "debug") return;
    const isNew = (text: string): boolean => text !== "" && !NOISE.test(text) && !this.shown.has(text);
    const lines = message.split("\n").filter((line) => isNew(line.trim().replace(LEAD, "")));
    for (const line of lines) this.shown.add(line.trim().replace(LEAD, ""));
    if (lines.length > 0) say(lines.join("\n").replace(/^\t\* /gm, ""));
  }
}
