// Objects that no state holds, named so that whoever comes after a killed process can find them.
import { randomBytes } from "node:crypto";
import { NotYet } from "../../base/http/deadline";
import { backoff } from "../../base/http/schedule";
import { isSuccess } from "../../base/http/send";
import { sha256 } from "../../base/sha256";
import { isOutage, quote, type SlessApi } from "./api";
import type { Kind, SlessObject } from "./wire";

export interface ObjectRef {
  kind: Kind;
  name: string;
}

const PREFIX = "pulumi-sless-";
const NOTE = /^pulumi-sless-(?<identity>\w+)-(?<kind>function|service|trigger|job)-\w{8}$/;
const TEMPORARY = /^pulumi-sless-(?<identity>\w+)-(?<use>tmp|chk)-(?<expires>\w+)-\w{6}$/;

function noteName(identity: string, { kind, name }: ObjectRef): string {
  return `${PREFIX}${identity}-${kind}-${sha256(name).slice(0, 8)}`;
}

/**
 * Leaves a note that a stack is about to create an object. It is a job that never runs, with the object's name in place
 * of a function's: the one record that sless takes without building or starting anything.
 */
export async function writeNote(api: SlessApi, identity: string, subject: ObjectRef): Promise<void> {
  const attempt = async (): Promise<true | NotYet> => {
    const reply = await api.post("job", { name: noteName(identity, subject), function: subject.name, runId: 0 });
    if (isSuccess(reply) || reply.status === 409) return true;
    if (!isOutage(reply)) throw api.refusal(`noting that the ${subject.kind} is being created`, reply);
    return new NotYet("sless is not answering", { said: quote(reply) });
  };
  await api.deadline.until("sless to take a note", attempt, backoff);
}

export async function hasNote(api: SlessApi, identity: string, subject: ObjectRef): Promise<boolean> {
  return (await api.get("job", noteName(identity, subject))) !== undefined;
}

export function dropNote(api: SlessApi, identity: string, subject: ObjectRef): Promise<void> {
  return api.delete("job", noteName(identity, subject));
}

/** What a job is this stack's note of, if it is one. */
export function readNote(job: SlessObject, identity: string): ObjectRef | undefined {
  const parts = NOTE.exec(job.name)?.groups;
  return parts?.identity === identity && job.function ? { kind: parts.kind as Kind, name: job.function } : undefined;
}

/** For what a command makes and deletes again. After `lifeMs`, anybody may delete it. */
export const temporaryName = (identity: string | undefined, lifeMs: number): string => nameFor("tmp", identity, lifeMs);

/** The same for what an `up` makes. Only one runs on a stack at a time, so the next need not wait to delete it. */
export const startCheckName = (identity: string | undefined, lifeMs: number): string =>
  nameFor("chk", identity, lifeMs);

function nameFor(use: string, identity = "none", lifeMs: number): string {
  const expires = Math.ceil((Date.now() + lifeMs) / 60_000).toString(36);
  return `${PREFIX}${identity}-${use}-${expires}-${randomBytes(3).toString("hex")}`;
}

export interface Temporary {
  identity: string;
  hasExpired: boolean;
  isStartCheck: boolean;
}

export function readTemporary({ name }: { name: string }): Temporary | undefined {
  const { identity, use, expires } = TEMPORARY.exec(name)?.groups ?? {};
  if (!identity) return undefined;
  return { identity, hasExpired: parseInt(expires!, 36) * 60_000 < Date.now(), isStartCheck: use === "chk" };
}
