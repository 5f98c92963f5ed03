// The last lines of a job that succeeded. The runner writes them, and `Migrations` reads them in the job's message.

export interface Outcome {
  /** The folder's last file. */
  last: string;
  /** Files that the database has and the folder has not. */
  ahead: string[];
}

const DONE = "The database is at ";
const AHEAD = "It is ahead of the folder by: ";

export function describeOutcome({ last, ahead }: Outcome): string {
  return DONE + last + (ahead.length > 0 ? `\n${AHEAD}${JSON.stringify(ahead)}` : "");
}

/** The files by which the database is ahead. None, also if the platform has lost the job's output. */
export function readAhead(message: string): string[] {
  const [, list] = new RegExp(`${AHEAD}(\\[".*"\\])`).exec(message) ?? [];
  try {
    return list ? (JSON.parse(list) as string[]) : [];
  } catch {
    // The output was cut short, or had something that looked like a secret taken out.
    return [list!];
  }
}
