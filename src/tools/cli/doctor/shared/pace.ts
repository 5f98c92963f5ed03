/** The doctor's deadlines. They are far shorter than a deployment's, which sits out an outage. */
export interface Pace {
  /** For one request, with its retries. */
  requestMs: number;
  uploadMs: number;
  /** For all the checks that only read. */
  readMs: number;
  /** For a pod, a job or a finalizer. */
  settleMs: number;
  buildMs: number;
  /** How long to watch before concluding that something does not happen. */
  quietMs: number;
  /** A call that outlasts the proxy's fallback timeout (A25). */
  slowCallMs: number;
}

export const REAL_PACE: Pace = {
  requestMs: 10_000,
  uploadMs: 30_000,
  readMs: 60_000,
  settleMs: 60_000,
  buildMs: 300_000,
  quietMs: 5000,
  slowCallMs: 33_000,
};

/** The local cloud's faults let a second stand for thirty. */
export const LOCAL_PACE: Pace = { ...REAL_PACE, quietMs: 1000, slowCallMs: 1500 };
