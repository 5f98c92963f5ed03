import { paint } from "../shared/terminal";
import type { Section } from "./shared/checks";
import type { Report } from "./examine";
import type { Finding } from "./shared/findings";

const HEADINGS: Record<Section, string> = {
  tools: "Tools",
  settings: "Settings",
  sless: "Assumptions about sless",
  nubes: "Assumptions about Nubes",
};

export function asText({ ok, findings, event }: Report): string {
  const lineOf = (finding: Finding): string => {
    const { id, status, subject, detail, fails } = finding;
    const colour = fails ? "red" : ({ holds: "green", differs: "yellow", "not checked": "dim" } as const)[status];
    const text = `${subject}${detail && `: ${detail}`}.${remedyOf(finding)}`;
    return `${fails ? "!" : " "} ${paint(colour, status.padEnd(11))}  ${id.padEnd(11)}  ${text}`;
  };

  const blocks = Object.entries(HEADINGS).map(([section, heading]) =>
    [paint("bold", heading), ...findings.filter((finding) => finding.section === section).map(lineOf)].join("\n"),
  );
  if (event !== undefined)
    blocks.push(
      `${paint("bold", "The event that a handler gets with wrapper: false")}\n${JSON.stringify(event, null, 2)}`,
    );

  const count = (status: Finding["status"]): number => findings.filter((finding) => finding.status === status).length;
  const failing = findings.filter(({ fails }) => fails).map(({ id }) => id);
  const verdict = ok ? "Nothing that was checked is in the way." : `Needs attention: ${failing.join(", ")}.`;
  blocks.push(`${count("holds")} hold, ${count("differs")} differ, ${count("not checked")} not checked. ${verdict}`);
  return blocks.join("\n\n");
}

function remedyOf({ remedy, fixes = [], section }: Finding): string {
  const settings = fixes.map(({ setting, value }) => ` Set ${setting}${value === undefined ? "" : ` to ${value}`}.`);
  if (remedy === "tolerated" && (section === "sless" || section === "nubes")) return " The client tolerates this.";
  return settings.join("") + (remedy === "none" ? " No setting fixes this." : "");
}
