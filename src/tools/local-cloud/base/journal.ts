// What functions print, kept in a file so that another process can read it at once. It stands in for `kubectl logs`.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** One line that a function, service or job printed. */
export interface LogLine {
  /** The tenant namespace of what printed it. */
  namespace: string;
  /** The name of the function, service, job or cron trigger in sless. */
  name: string;
  /** The line, without its line break. */
  text: string;
}

export class Journal {
  /** Each line is the JSON of a `LogLine` that is named after the function, also if its job printed it. */
  readonly path: string;

  constructor(dir: string) {
    writeFileSync((this.path = join(dir, "journal.jsonl")), "");
  }

  add(line: LogLine): void {
    appendFileSync(this.path, `${JSON.stringify(line)}\n`);
  }
}
