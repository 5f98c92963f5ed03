// What Pulumi has saved of a stack, as `pulumi stack export` shows it.
import { upgrade } from "../../base/upgrade";

export interface SavedResource {
  urn: string;
  type: string;
  id?: string;
  parent?: string;
  custom?: boolean;
  /** It has been replaced, and waits to be deleted. */
  delete?: boolean;
  protect?: boolean;
  retainOnDelete?: boolean;
  dependencies?: string[];
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
}

export interface SavedState {
  deployment?: { resources?: SavedResource[] };
}

/** The types of this package's resources. Stacks hold them, so none can change. */
export type SavedType =
  | `sless:${"Function" | "Service" | "Trigger" | "Job" | "Login" | "Identity"}`
  | `nubes:${"Instance" | "Postgres" | "PostgresUser" | "PostgresDatabase" | "S3Bucket"}`;

/** The key by which Pulumi's state marks a secret. */
const SECRET_MARK = "4dabf18193072939515e22adb298388d";

export function ofType(resources: SavedResource[], ...types: SavedType[]): SavedResource[] {
  return resources.filter(({ type }) => types.some((wanted) => type === `pulumi-nodejs:dynamic/${wanted}`));
}

/** Components and providers count too, since there is nothing behind them to delete. */
export function isOurs({ type, custom }: SavedResource): boolean {
  return !custom || /^(pulumi-nodejs:dynamic\/(sless|nubes)|pulumi:providers):/.test(type);
}

/** Its name in the program, which may itself have "::" in it. */
export function nameOf({ urn }: SavedResource): string {
  return urn.split("::").slice(3).join("::");
}

/** All the outputs in the current format, from a state that was read with `showSecrets`. */
export function outputsOf<T>({ outputs = {} }: SavedResource): T {
  const reveal = (_key: string, value?: Record<string, string>): unknown =>
    value?.[SECRET_MARK] ? JSON.parse(value.plaintext!, reveal) : value;
  return upgrade(JSON.parse(JSON.stringify(outputs), reveal));
}

/**
 * Each value that the program itself marked secret, or that a refresh found, with the key that it stands under.
 * The marks in the state do not tell: every variable has one, "production" too.
 */
export function secretInputs(resource: SavedResource): [key: string, value: unknown][] {
  type Paths = { __sless?: { secrets?: string[][]; drifted?: string[][] } };
  const inputs = outputsOf<Paths>({ ...resource, outputs: resource.inputs });
  const paths = [...(inputs.__sless?.secrets ?? []), ...(outputsOf<Paths>(resource).__sless?.drifted ?? [])];
  const leaves = (value: unknown, key: string): [string, unknown][] =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([name, item]) => leaves(item, name))
      : [[key, value]];
  const valueAt = (path: string[]): unknown =>
    path.reduce((value: unknown, key) => (value as Record<string, unknown> | undefined)?.[key], inputs);
  return paths.flatMap((path) => leaves(valueAt(path), path.at(-1)!));
}
