type SourceProperty = "sourceDir" | "runtime" | "entrypoint" | "exclude";

/** A fault in the user's folder or arguments. `property` is the argument to blame. */
export class SourceError extends Error {
  override readonly name = "SourceError";

  constructor(
    readonly property: SourceProperty,
    message: string,
    /** The files at fault, which may be outside the folder. */
    readonly paths: string[] = [],
  ) {
    super(message);
  }
}

/** The first few of `items`, for a message. */
export function some(items: string[], shown = 12): string {
  const more = items.length > shown ? ` and ${items.length - shown} more` : "";
  return items.slice(0, shown).join(", ") + more;
}
