// A schedule becomes a Kubernetes CronJob (A7), whose parser is robfig/cron 3. sless may accept a trigger that
// Kubernetes then refuses, and that would never fire. So only what that parser reads as crontab(5) does is sent.
import { z } from "zod";

interface CronField {
  noun: string;
  min: number;
  max: number;
  /** For `min` and the numbers after it. */
  names?: string[];
}

const WEEKDAY: CronField = { noun: "weekday", min: 0, max: 6, names: "sun mon tue wed thu fri sat".split(" ") };
const FIELDS: CronField[] = [
  { noun: "minute", min: 0, max: 59 },
  { noun: "hour", min: 0, max: 23 },
  { noun: "day", min: 1, max: 31 },
  { noun: "month", min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  WEEKDAY,
];
/** crontab(5) takes it for Sunday, and Kubernetes does not. */
const LAST_SUNDAY = 7;
const ITEM = /^(?:[*?]?|(?<first>\d+|[a-z]+)(?:-(?<last>\d+|[a-z]+))?)(?:\/(?<step>\d+))?$/i;
const FIVE_FIELDS = 'must be five cron fields (minute, hour, day, month, weekday), such as "*/15 * * * *".';

class BadSchedule extends Error {}

/** A schedule that Kubernetes takes stays as it is, since a change replaces the trigger. */
export const schedule = z.string().transform((text, context) => {
  try {
    return text.trim() === "" ? undefined : forKubernetes(text.trim().split(/\s+/));
  } catch (error) {
    if (!(error instanceof BadSchedule)) throw error;
    context.addIssue(error.message);
    return z.NEVER;
  }
});

function forKubernetes(written: string[]): string {
  if (written.length !== FIELDS.length) throw new BadSchedule(FIVE_FIELDS);
  const fields = written.map((text, index) =>
    text
      .split(",")
      .map((item) => rewriteItem(item, FIELDS[index]!))
      .join(","),
  );
  refuseTwoReadings(fields[2]!, fields[4]!);
  return fields.join(" ");
}

function rewriteItem(item: string, field: CronField): string {
  const { noun, min, max, names = [] } = field;
  const bad = (why: string): Error => new BadSchedule(`${FIVE_FIELDS} The ${noun} "${item}" ${why}.`);
  const parts = item === "" ? undefined : ITEM.exec(item)?.groups;
  if (!parts) throw bad("is not *, a number or a range, with or without a /step");
  const step = Number(parts.step ?? 1);
  if (step < 1 || step > max - min + 1) throw bad(`needs a step from 1 to ${max - min + 1}`);
  if (parts.first === undefined) return item.startsWith("/") ? `*${item}` : item;

  const numberOf = (text: string): number => {
    const number = /^\d/.test(text) ? Number(text) : names.indexOf(text.toLowerCase()) + min;
    if (number >= min && number <= (field === WEEKDAY ? LAST_SUNDAY : max)) return number;
    throw bad(`is not from ${min} to ${max}${names.length > 0 ? `, or ${names[0]} to ${names.at(-1)}` : ""}`);
  };
  const first = numberOf(parts.first);
  const endsOnSunday = field === WEEKDAY && first > 0 && parts.last?.toLowerCase() === "sun";
  const last = endsOnSunday ? LAST_SUNDAY : numberOf(parts.last ?? parts.first);
  if (first > last) throw bad("runs backwards: write it as two ranges, with a comma");
  if (last <= max) return item;
  const count = Math.floor((last - first) / step) + 1;
  return [...new Set(Array.from({ length: count }, (_, index) => (first + index * step) % LAST_SUNDAY))].join(",");
}

/**
 * With a day and a weekday, a job runs when either matches, unless one of them is "any". To crontab(5) that is a field
 * that starts with a star, and to Kubernetes one that has a star with no step.
 */
function refuseTwoReadings(day: string, weekday: string): void {
  const isAnyToCrontab = (field: string): boolean => /^[*?]/.test(field);
  const isAnyToKubernetes = (field: string): boolean => /(^|,)[*?](\/0*1)?(,|$)/.test(field);
  const fields = [day, weekday];
  if (fields.some(isAnyToCrontab) === fields.some(isAnyToKubernetes)) return;
  throw new BadSchedule(
    `has the day "${day}" and the weekday "${weekday}". crontab and Kubernetes disagree on whether one or both must ` +
      'match. To run when either does, write a range for the star, as in "1-31/2". For both, test one in the handler.',
  );
}
