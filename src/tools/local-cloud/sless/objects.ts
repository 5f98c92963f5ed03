import type { Image } from "../runtimes/images";

export interface Address {
  namespace: string;
  name: string;
}

export interface WorkloadSpec {
  runtime: string;
  entrypoint: string;
  memoryMb: number;
  timeoutSec: number;
  env: Record<string, string>;
}

export interface Upload {
  s3Key: string;
  dir: string;
  files: string[];
}

interface Stored extends Address {
  /** Deleted, but still held by its finalizer. */
  terminating?: boolean;
}

/** A function or a service: the two differ only in what publishes them. */
export interface Workload extends Stored {
  kind: "function" | "service";
  spec: WorkloadSpec;
  phase: "Pending" | "Building" | "Ready" | "Failed";
  message?: string;
  upload?: Upload;
  image?: Image;
  imageRef?: string;
  lastBuiltAt?: string;
}

export interface Trigger extends Stored {
  kind: "trigger";
  type: "http" | "cron";
  function: string;
  schedule: string;
}

export interface Job extends Stored {
  kind: "job";
  function: string;
  eventJson: string;
  runId: number;
  phase: "Pending" | "Running" | "Succeeded" | "Failed";
  message?: string;
}

export interface Kinds {
  function: Workload;
  service: Workload;
  trigger: Trigger;
  job: Job;
}

export type Kind = keyof Kinds;
export type SlessObject = Kinds[Kind];

export const subjectOf = ({ namespace, name }: Address): string => `${namespace}/${name}`;

export const targetOf = (object: Trigger | Job): Address => ({ namespace: object.namespace, name: object.function });

export const isWorkload = (object: SlessObject): object is Workload =>
  object.kind === "function" || object.kind === "service";
