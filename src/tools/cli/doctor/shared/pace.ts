/** The doctor's deadlines. They are far shorter than a deployment's, which sits out an outage. */
export const REAL_PACE = {
  /** For one request, with its retries. */
  requestMs: 10_000,
  uploadMs: 30_000,
  /** For all the checks that only read. */
  readMs: 60_000,
  /** For a pod, a job or a finalizer. */
  settleMs: 60_000,
  buildMs: 300_000,
  /** How long to watch before concluding that something does not happen. */
  quietMs: 5000,
  /** A call that outlasts the proxy's fallback timeout (A25). */
  slowCallMs: 33_000,
};

export type Pace = typeof REAL_PACE;

/** The local cloud's faults let a second stand for thirty. */
export const LOCAL_PACE: Pace = { ...REAL_PACE, quietMs: 1000, slowCallMs: 1500 };
