// Reads a schedule as a Kubernetes CronJob does, which is by robfig/cron 3. croner, which fires it, takes more.

type Bounds = [min: number, max: number, names?: string];

const SECONDS: Bounds = [0, 59];
const FIELDS: Bounds[] = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"],
  [0, 6, "sun mon tue wed thu fri sat"],
];

/** The same times in plain lists, which every parser reads alike. Undefined if Kubernetes would refuse it. */
export function plainSchedule(schedule: string, count: 5 | 6): string | undefined {
  const written = schedule.trim().split(/\s+/);
  if (written.length !== count) return undefined;
  const fields = (count === 6 ? [SECONDS, ...FIELDS] : FIELDS).map((bounds, index) => {
    const items = written[index]!.split(",").map((item) => plainItem(item, bounds));
    if (items.includes(undefined)) return undefined;
    return items.includes("*") ? "*" : items.join(",");
  });
  return fields.includes(undefined) ? undefined : fields.join(" ");
}

function plainItem(item: string, [min, max, names = ""]: Bounds): string | undefined {
  const [, star, from, to, every] = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(item) ?? [];
  const step = Number(every ?? 1);
  if (star && step === 1) return "*";
  const numberOf = (text = ""): number =>
    /^\d+$/.test(text) ? Number(text) : text ? names.split(" ").indexOf(text.toLowerCase()) + min : NaN;
  const first = star ? min : numberOf(from);
  // A step after a single number runs to the end, as in `0/5`.
  const last = to === undefined ? (every === undefined ? first : max) : numberOf(to);
  if (!(min <= first && first <= last && last <= max && step > 0)) return undefined;
  return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, index) => first + index * step).join(",");
}
