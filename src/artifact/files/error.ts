import { z } from "zod";
import { Problem } from "../../base/problem";

type SourceProperty = "sourceDir" | "runtime" | "entrypoint" | "command" | "wrapper" | "exclude" | "build";

/** A fault in the user's folder or arguments. `property` is the argument to blame. */
export class SourceError extends Problem {
  override readonly name = "SourceError";

  constructor(
    readonly property: SourceProperty,
    message: string,
    /** The files at fault, which may be outside the folder. */
    readonly paths: string[] = [],
  ) {
    super(message);
  }
}

/** Reports all the faults of a folder at once, if it has any. */
export function refuseAll(faults: string[]): void {
  if (faults.length > 0) throw new SourceError("sourceDir", faults.join("\n"));
}

/** What a parser or a schema has against a file. */
export const whyInvalid = (error: unknown): string =>
  error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
