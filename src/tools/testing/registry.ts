// How remote environments are told from the other stacks of a backend.
import { randomUUID } from "node:crypto";
import { parseDuration } from "../../base/duration";
import { STACK_ID } from "./config";
import type { DataRecord } from "./data/filler";
import { PulumiError } from "../stack/pulumi";
import { shortName, type ScratchProject } from "./scratch";

/** Holds the environment's id, which begins with its stack's name: a stack that was renamed is no longer one. */
const ID_TAG = "sless:environment";
const EXPIRY_TAG = "sless:expires";
const [SOURCE_TAG, FILLED_TAG] = ["sless:dataFrom", "sless:filled"];

export const DEFAULT_TTL = "24h";

export interface RemoteEnvironment {
  name: string;
  id: string;
  /** Absent if its tag was removed or is no date. Such an environment never expires. */
  expires?: Date;
  data: DataRecord;
}

class NotAnEnvironment extends Error {}

export function newId(name: string): string {
  return `${shortName(name)}/${randomUUID()}`;
}

export function checkName(name: string): string {
  if (/^(\w[\w.-]*\/)?\w[\w.-]{0,99}$/.test(name)) return name;
  throw new Error(
    `"${name}" cannot name an environment. Use up to 100 Latin letters, digits, hyphens, underscores and periods, as NAME or ORGANISATION/NAME.`,
  );
}

export function expiryAfter(ttl: string): Date {
  const expires = new Date(Date.now() + (parseDuration(String(ttl)) ?? NaN));
  if (Number.isNaN(expires.getTime())) throw new Error(`The ttl "${ttl}" is not a duration such as 90m, 48h or 7d.`);
  return expires;
}

export async function register(scratch: ScratchProject, name: string, id: string): Promise<void> {
  await scratch.run(["stack", "tag", "set", `--stack=${name}`, ID_TAG, id]);
}

export async function setExpiry(scratch: ScratchProject, name: string, expires: Date): Promise<void> {
  await scratch.run(["stack", "tag", "set", `--stack=${name}`, EXPIRY_TAG, expires.toISOString()]);
}

/** Each value starts with the environment's id, since a stack may inherit the tags of an earlier one of its name. */
export async function setData(scratch: ScratchProject, name: string, id: string, data: DataRecord): Promise<void> {
  const [tag, value] = data.filled.length > 0 ? [FILLED_TAG, data.filled.join(" ")] : [SOURCE_TAG, data.source];
  await scratch.run(["stack", "tag", "set", `--stack=${name}`, "--", tag, `${shortId(id)}${value}`]);
}

const shortId = (id: string): string => `${id.slice(-8)} `;

function dataIn(tags: Record<string, string>, id: string): DataRecord {
  const [source, filled] = [SOURCE_TAG, FILLED_TAG].map((tag) =>
    tags[tag]?.startsWith(shortId(id)) ? tags[tag].slice(shortId(id).length) : undefined,
  );
  return { source, filled: filled?.split(" ") ?? [] };
}

/** Undefined if there is no such stack. Throws if there is one, and it is not an environment. */
export async function findEnvironment(scratch: ScratchProject, name: string): Promise<RemoteEnvironment | undefined> {
  let tags: Record<string, string> | null;
  try {
    tags = await scratch.json(["stack", "tag", "ls", "--json", `--stack=${name}`]);
  } catch (error) {
    if (error instanceof PulumiError && /no stack named/.test(error.output)) return undefined;
    throw error;
  }
  const id = tags?.[ID_TAG];
  if (!id?.startsWith(`${shortName(name)}/`)) {
    throw new NotAnEnvironment(`The stack "${name}" was not made as an environment, so it is left alone.`);
  }

  // A self-managed backend leaves tags behind at a rename, for the next stack of that name to inherit.
  type Update = { kind: string; config: Record<string, { value?: string }> };
  const history = await scratch.json<Update[]>(["stack", "history", "--json", "--page-size=100", `--stack=${name}`]);
  const last = history.find(({ kind }) => kind === "update");
  if (last && last.config[STACK_ID]?.value !== id) {
    throw new NotAnEnvironment(`The stack "${name}" was last deployed by something else, so it is left alone.`);
  }
  const expires = new Date(tags?.[EXPIRY_TAG] ?? NaN);
  return { name, id, data: dataIn(tags!, id), expires: Number.isNaN(expires.getTime()) ? undefined : expires };
}

/**
 * The project's environments, each read only when it is asked for, so that a long sweep sees a renewed expiry. A stack
 * that Pulumi cannot read does not hide the rest.
 */
export async function* environments(
  scratch: ScratchProject,
  onUnreadable: (name: string, error: PulumiError) => void,
): AsyncGenerator<RemoteEnvironment> {
  const stacks = await scratch.json<{ name: string }[]>(["stack", "ls", "--json", `--tag=${ID_TAG}`]);
  for (const { name } of stacks) {
    const found = await findEnvironment(scratch, name).catch((error: unknown) => {
      if (error instanceof PulumiError) onUnreadable(name, error);
      else if (!(error instanceof NotAnEnvironment)) throw error;
    });
    if (found) yield found;
  }
}
