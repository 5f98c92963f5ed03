// A file of its own, since it is published: the types beside it would bring those of our dependencies along.

/** What came of calling a function. */
export interface Invocation {
  /** Whether the status was under 400, or the job succeeded. */
  ok: boolean;
  /** The HTTP status, for a function that has a URL. */
  status?: number;
  /** The reply's body, or what the job printed. */
  output: string;
  /** The reply's bytes, if they are not UTF-8 text, and so are not all in `output`. */
  base64?: string;
  /** The reply's body, or the job's last line, if that is JSON. */
  json?: unknown;
}
