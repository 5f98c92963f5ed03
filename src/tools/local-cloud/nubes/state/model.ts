import type { PostgresServer } from "../../postgres";
import type { OperationSpec, Param } from "../catalogue/types";

export type Status = "not created" | "running" | "suspended" | "deleted";

/** Settings by code. A group is an object. */
export type Params = Record<string, unknown>;

/** A ghost exists, so its name is taken, yet neither `state.out` nor the vault shows it. */
export interface User {
  role: string;
  secret: Record<string, string>;
  /** When the vault begins to show the secret. */
  secretAt: number;
  ghost: boolean;
}

export interface Database {
  owner: string;
  ghost: boolean;
}

export interface Instance {
  uid: string;
  account: string;
  serviceId: number;
  name: string;
  descr: string;
  createdAt: number;
  status: Status;
  params: Params;
  users: Map<string, User>;
  databases: Map<string, Database>;
  /** Its drafts too, oldest first. */
  operations: Operation[];
  suspendedAt?: number;
  lockedUntil: number;
  vaultVersion: number;
  /** A secret that is plain text, as several services have. */
  adminPass?: string;
  server?: PostgresServer;
  backupsDeleted?: boolean;
  trialEnded?: boolean;
}

export interface PostedValue {
  uid: string;
  param: Param;
  text: string;
}

export interface Operation {
  uid: string;
  instance: Instance;
  spec: OperationSpec;
  values: PostedValue[];
  createdAt: number;
  /** The lock refused it, and it may not be run again. */
  spoiled?: boolean;
  /** It has passed `validate-cfs`. */
  validated?: boolean;
  submission?: { at: number; result: string };
  job?: Job;
}

/** Queued until `startsAt`, then in progress until it has an `end`. */
export interface Job {
  startsAt: number;
  /** It was accepted while another was running. */
  overlaps: boolean;
  end?: { at: number; error?: string; seen?: boolean };
}

/** What a fault's `when` knows of an operation. */
export type OperationFacts = {
  operation: string;
  /** The user or database that it is about, or else the instance's name. */
  target: string;
  values: Record<string, string>;
  /** How many users the instance has. */
  users: number;
  submitted: boolean;
  locked: boolean;
  overlaps: boolean;
};

export function runningJobs(instance: Instance): Job[] {
  return instance.operations.flatMap(({ job }) => (job && !job.end ? [job] : []));
}

export function unrunDrafts(instance: Instance): Operation[] {
  return instance.operations.filter(({ submission, spoiled }) => !submission && !spoiled);
}

/** The posted texts by code; of two for one code, the later. */
export function postedValues(operation: Operation): Record<string, string> {
  return Object.fromEntries(operation.values.map(({ param, text }) => [param.code, text]));
}

export function withoutGhosts<Member extends { ghost: boolean }>(entries: Map<string, Member>): [string, Member][] {
  return [...entries].filter(([, entry]) => !entry.ghost);
}
