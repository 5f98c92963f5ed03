import type { FaultRow } from "../faults/types";

export const slessTiming = { buildMs: 100, podStartMs: 50, finalizerMs: 100, cacheLagMs: 0, jobMs: 50 };

export interface SlessDialect {
  uploadPart: string;
}

export const slessDialect: SlessDialect = { uploadPart: "code" };

export const slessFaults: FaultRow[] = [];
