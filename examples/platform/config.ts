// Reads the stack's config, and remembers which keys were asked for, so that a misspelt one does not pass in silence.
import * as pulumi from "@pulumi/pulumi";
import type { Credential } from "pulumi-sless/platform";

const config = new pulumi.Config();
const known = new Set<string>();
const asked = (key: string) => (known.add(key), key);

// The SDK exports this, but leaves it out of its types.
const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret(fullKey: string): boolean };

// An empty key, or a 0, is an unset one. Platform reports all that are missing at once, which `require` would not.
export const text = (key: string) => config.get(asked(key)) || undefined;
export const number = (key: string) => (text(key) && config.getNumber(key)) || undefined;
export const flag = (key: string) => config.getBoolean(asked(key));
export const list = (key: string) => config.requireObject<string[]>(asked(key));

export function secret(key: string) {
  if (!text(key)) return undefined;
  if (!isConfigSecret(`${config.name}:${key}`)) {
    const advice = `Run \`pulumi config set --secret ${key}\`, and change the value if that file was ever shared.`;
    void pulumi.log.warn(`${key} is in plain text in the stack's config file. ${advice}`);
  }
  return config.getSecret(key);
}

export function credential(key: string): Credential {
  const value = secret(key);
  const [existingSecret, secretKey] = text(`${key}From`)?.split(/\/(.*)/) ?? [];
  return existingSecret === undefined ? value! : ({ existingSecret, key: secretKey, value } as Credential);
}

export function pairs<T>(key: string, wrap: (value: string) => T) {
  const entries = list(key).map((entry) => entry.split(/=(.*)/s));
  // An entry with no "=" gets null, which Platform refuses. For undefined it would take the default.
  const values = entries.map(([name, value]) => [name, value === undefined ? null : wrap(value)]);
  return Object.fromEntries(values) as Record<string, T>;
}

/** Call it once every key has been read. */
export function refuseOtherKeys() {
  const prefix = `${config.name}:`;
  const given = Object.keys(pulumi.runtime.allConfig()).filter((key) => key.startsWith(prefix));
  const others = given.map((key) => key.slice(prefix.length)).filter((key) => !known.has(key));
  if (others.length === 0) return;
  throw new pulumi.RunError(
    `There is no config key called ${others.join(" or ")}. Pulumi.yaml lists them, and letter case counts.\n` +
      `Set the right one, and run \`pulumi config rm-all ${others.join(" ")}\`.`,
  );
}
