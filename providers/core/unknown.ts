/** What Pulumi puts in place of a value that a preview does not know: at any depth, and for any type. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export function isKnown(...values: unknown[]): boolean {
  return values.every((value) =>
    typeof value === "object" && value !== null
      ? Object.values(value).every((item) => isKnown(item))
      : value !== UNKNOWN,
  );
}

/** `value`, with each unknown in it taken from the same place in `fallback`. A list is taken whole. */
export function knownOr<T>(value: T, fallback: unknown): T {
  if (isKnown(value)) return value;
  if (typeof value !== "object" || Array.isArray(value)) return fallback as T;
  const entries = Object.entries(value as object);
  return Object.fromEntries(entries.map(([key, item]) => [key, knownOr(item, Object(fallback)[key])])) as T;
}
