const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/gi;

/** Reads a duration as Pulumi's `customTimeouts` spells it ("90s", "1h30m"), and days. A bare number has no meaning. */
export function parseDuration(text: string): number | undefined {
  if (text.replace(PART, "").trim() !== "") return undefined;
  const parts = [...text.toLowerCase().matchAll(PART)];
  return (
    parts.reduce((ms, [, count, unit]) => ms + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS], 0) || undefined
  );
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  return `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ""}`;
}
