// What `dev` prints of a running stack.
import { resolve } from "node:path";
import type { LogLine } from "../../local-cloud";
import type { DevOptions } from "../../local-cloud/core/context";
import { escapeForUrl as escape } from "../../stack/data/way";
import type { Deployed } from "../../stack/deployed";
import { targetOf } from "../../stack/deployed/database";
import { Digest } from "./digest";
import { shown } from "../shared/paths";
import { paint, print, printTable } from "../shared/terminal";

/** Where the local cloud runs its copy of a function's folder. */
const COPY = /(?:file:\/\/)?\/[^\s"'()]*\/sless-local-\w+\/sless\/\w+\/function\//g;
const RUNNERS_ANSWER = /^(answer-\w+\[|sless-output-\w+ )/;

export class Screen {
  /** Until the first deployment has ended, functions go by their names on the platform. */
  stack?: Deployed;
  readonly digest = new Digest();

  constructor(private readonly programDir: string) {}

  onLog = ({ name, text }: LogLine): void => {
    if (RUNNERS_ANSWER.test(text)) return;
    this.digest.noteShown(text);
    const dir = this.find(name)?.code.dir;
    const line = text
      .replace(COPY, dir === undefined ? "" : `${shown(resolve(this.programDir, dir))}/`)
      .replace(/^(\s*)File "(.+)", line (\d+)/, "$1$2:$3");
    print(`${paint("cyan", `${this.find(name)?.name ?? name} |`)} ${line}`);
  };

  onCall: DevOptions["onCall"] = ({ name, method, path, status, ms }) => {
    const outcome = paint(status < 400 ? "green" : status < 500 ? "yellow" : "red", String(status));
    print(`${paint("cyan", this.find(name)?.name ?? name)} ${method} ${path} ${outcome} ${paint("dim", `${ms} ms`)}`);
  };

  /** Each URL and each database, whether or not the program exports it. */
  async printAddresses(stack: Deployed): Promise<void> {
    const urls = [...stack.triggers, ...stack.functions].flatMap(({ name, saved }) =>
      saved.url ? [[name, saved.url]] : [],
    );
    const crons = stack.triggers.flatMap(({ name, saved: { schedule, isOff, function: target } }) =>
      schedule
        ? [[name, `${isOff ? "off" : schedule}, or now with: pulumi-sless invoke ${this.find(target)?.name ?? target}`]]
        : [],
    );
    const databases = stack.databases.map(async (one) => {
      const { host, port, database, user, password } = await targetOf(stack, one);
      return [one.name, `postgresql://${escape(user)}:${escape(password)}@${host}:${port}/${escape(database)}`];
    });
    printTable([...urls, ...crons, ...(await Promise.all(databases))]);
  }

  private find(name: string): Deployed["functions"][number] | undefined {
    return this.stack?.functions.find(
      ({ saved, jobs }) => saved.name === name || jobs.some((job) => job.name === name),
    );
  }
}
