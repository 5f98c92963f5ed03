// Kubernetes turns `$$` in a variable into `$`, and `$(NAME)` into that variable's value. Whether sless lets it is not
// known (A36). So such a value travels in base64, which arrives the same either way, and the pod decodes it.
// The Python wrapper repeats the prefix. Deployed builds have it inside, so it cannot change.

const ENCODED = "pulumi-sless-base64:";

export function mayBeExpanded(value: string): boolean {
  return /\$\$|\$\([^)]+\)/.test(value);
}

export function encodeVariable(value: string): string {
  return mayBeExpanded(value) || value.startsWith(ENCODED) ? ENCODED + Buffer.from(value).toString("base64") : value;
}

export function decodeVariable(value: string): string {
  return value.startsWith(ENCODED) ? Buffer.from(value.slice(ENCODED.length), "base64").toString() : value;
}

/** Runs in the pod, before any code that reads a variable. */
export function decodeEnvironment(): void {
  for (const [name, value] of Object.entries(process.env)) {
    if (value?.startsWith(ENCODED)) process.env[name] = decodeVariable(value);
  }
}
