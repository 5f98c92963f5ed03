// Python's ways to write a range of versions.

/** Poetry's constraint as pip's clauses. Undefined for one with alternatives, which pip has no words for. */
export function poetryClauses(constraint: string): string[] | undefined {
  if (constraint.includes("|")) return undefined;
  return [...constraint.matchAll(/([<>=!~^]*)\s*([^\s,<>=!~^]+)/g)].flatMap(([, operator = "", number = ""]) => {
    if (number === "*") return [];
    if (operator !== "^" && operator !== "~") return `${operator.replace(/^=?$/, "==")}${number}`;
    const digits = /^[\d.]*\d/.exec(number)?.[0].split(".") ?? [];
    // ^ keeps the first digit that is not 0, and ~ the first two.
    const significant = digits.findIndex((digit, at) => digit !== "0" || at === digits.length - 1);
    return [`>=${number}`, `==${digits.slice(0, operator === "^" ? significant + 1 : 2).join(".")}.*`];
  });
}

/** The image's patch release is not known, so any will do. Poetry's syntax includes that of `requires-python`. */
export function allowsPython(range: string, minorVersion: string): boolean {
  const releases = Array.from({ length: 40 }, (_, patch) => [...minorVersion.split(".").map(Number), patch]);
  return range
    .split(/\|+/)
    .some((part) => releases.some((release) => poetryClauses(part)!.every((clause) => meets(release, clause))));
}

function meets(release: number[], clause: string): boolean {
  const [, operator, number, wildcard] = /^([<>=!~]+)(\d+(?:\.\d+)*)(\.\*)?/.exec(clause) ?? [];
  if (!number) return true;
  const digits = number.split(".").map(Number);
  const startsWith = (prefix: number[]): boolean => prefix.every((digit, at) => digit === release[at]);
  const order = release.map((digit, at) => digit - (digits[at] ?? 0)).find(Boolean) ?? 0;
  const isEqual = wildcard ? startsWith(digits) : order === 0;
  const verdicts: Record<string, boolean> = {
    "!=": !isEqual,
    "<": order < 0,
    "<=": order <= 0,
    ">": order > 0,
    ">=": order >= 0,
    "~=": order >= 0 && startsWith(digits.slice(0, -1)),
  };
  return verdicts[operator!] ?? isEqual;
}
