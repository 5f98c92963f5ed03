import { explain, redact, shorten } from "../../../../base/redact";
import { type CheckId, CHECKS, type Section } from "./checks";

/** A stack setting or a resource's argument, and the value that worked, if one was found. */
export interface Fix {
  setting: string;
  value?: string;
}

export interface Verdict {
  status: "holds" | "differs" | "not checked";
  /** What was seen, or why nothing was. */
  detail: string;
  /** For a difference. `action` is something for the user to do, which `detail` names. */
  remedy?: "tolerated" | "setting" | "action" | "none";
  fixes?: Fix[];
  /** Whether it makes the command fail. */
  fails: boolean;
}

export interface Finding extends Verdict {
  id: CheckId;
  section: Section;
  subject: string;
}

const MAX_DETAIL = 600;

const differs =
  (remedy: Verdict["remedy"]) =>
  (detail: string): Verdict => ({ status: "differs", detail, remedy, fails: remedy !== "tolerated" });

export const confirmed = (detail = ""): Verdict => ({ status: "holds", detail, fails: false });
export const notChecked = (detail: string): Verdict => ({ status: "not checked", detail, fails: false });
export const tolerated = differs("tolerated");
export const needsAction = differs("action");
export const unfixable = differs("none");
export const fixable = (detail: string, setting: string, value?: string): Verdict => ({
  ...differs("setting")(detail),
  fixes: [{ setting, value }],
});

function gravity({ status, remedy, fails }: Verdict): number {
  if (remedy === "none") return 5;
  if (fails) return status === "differs" ? 4 : 3;
  return ["not checked", "holds", "differs"].indexOf(status);
}

/** What has been seen so far. Several probes may bear on one line, and the gravest decides it. */
export class Findings {
  private readonly verdicts = new Map<CheckId, Verdict[]>();
  private readonly excuses = new Map<Section, string>();

  note(id: CheckId, verdict: Verdict): void {
    this.verdicts.set(id, [...(this.verdicts.get(id) ?? []), verdict]);
  }

  /** Runs a probe. One that breaks off fails the command: an outage must not pass for good health. */
  async check(id: CheckId, probe: () => Promise<Verdict | void>): Promise<void> {
    try {
      const verdict = await probe();
      if (verdict) this.note(id, verdict);
    } catch (error) {
      this.note(id, { ...notChecked(explain(error)), fails: true });
    }
  }

  /** Why the lines of a section that nothing was noted for are not checked. The first reason stands. */
  excuse(section: Section, reason: string): void {
    if (!this.excuses.has(section)) this.excuses.set(section, reason);
  }

  list(): Finding[] {
    return CHECKS.map(({ id, section, subject, never }) => {
      const unseen = notChecked(never ?? this.excuses.get(section) ?? "it depends on a check that did not hold");
      return { id, section, subject, ...merge(this.verdicts.get(id) ?? [unseen]) };
    });
  }
}

function merge(verdicts: Verdict[]): Verdict {
  const gravest = verdicts.reduce((a, b) => (gravity(b) > gravity(a) ? b : a));
  const shown = verdicts.filter(({ status, fails }) => status === gravest.status || fails);
  const details = new Set(shown.map(({ detail }) => detail.replace(/\.$/, "")).filter(Boolean));
  const fixes = new Map(shown.flatMap(({ fixes = [] }) => fixes.map((fix) => [fix.setting, fix])));
  // A server's words may hold a secret, line breaks or a terminal's escape codes.
  const detail = shorten(redact([...details].join("; ")), MAX_DETAIL).replace(/[\s\p{Cc}]+/gu, " ");
  return { ...gravest, detail, fixes: fixes.size > 0 ? [...fixes.values()] : undefined };
}
