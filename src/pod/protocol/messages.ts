// A preview and a job can make the same refusal, so they word it with the same pieces.

export function listSome(items: string[], shown = 12): string {
  const more = items.length > shown ? ` and ${items.length - shown} more` : "";
  return items.slice(0, shown).join(", ") + more;
}

/** The gitignore pattern that matches this path alone. */
export function patternFor(path: string): string {
  return (path.startsWith("../") ? "" : "/") + path.replace(/[*?[\]{}#\\]/g, "\\$&");
}
