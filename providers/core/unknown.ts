/** What Pulumi puts in place of a value that a preview does not know: at any depth, and for any type. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export function isKnown(...values: unknown[]): boolean {
  return values.every((value) =>
    typeof value === "object" && value !== null
      ? Object.values(value).every((item) => isKnown(item))
      : value !== UNKNOWN,
  );
}
