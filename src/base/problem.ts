export interface ProblemDetails {
  /** The server's own words. They may hold a secret, so they are redacted before they are shown. */
  said?: string;
  /** What the reader can do about it. */
  next?: string;
  /** `said` is what the user's own code printed, which is shown but never saved in clear. */
  fromUserCode?: boolean;
}

/**
 * A failure that we can explain: its cause, the server's words and the next step. Its message is shown unredacted, so text
 * from elsewhere goes in `said`. Make a subclass where a caller must tell one kind of failure from the rest.
 */
export class Problem extends Error {
  readonly said?: string;
  readonly next?: string;
  readonly fromUserCode?: boolean;

  constructor(cause: string, details: ProblemDetails = {}) {
    super(cause);
    this.said = details.said;
    this.next = details.next;
    this.fromUserCode = details.fromUserCode;
  }

  /** The same failure, from a caller who knows better what to do about it. */
  advise(next: string): Problem {
    return new Problem(this.message, { ...this, next });
  }
}

/** Where a page of the manual is, for an error to point to. The package has it, so it matches the version. */
export const manual = (page: string): string => `node_modules/pulumi-sless/docs/${page}.md`;
