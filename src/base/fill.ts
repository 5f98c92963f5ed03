// What a program asks of the command that deploys it with --data-from, once a database exists and before anything uses it.

export interface FillRequest {
  /** In the program. */
  name: string;
  /** It is new when the database is made anew. */
  generation: string;
  /** The path of its `mask`. */
  mask?: string;
  /** The owner's way in. */
  target: { host: string; port: number; database: string; user: string; password: string; ca?: string };
}

/** The reply once the database may be used. Any other text says why not. */
export const FILLED = "filled";
