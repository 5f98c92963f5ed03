import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/project";
import { createMachine } from "../testing/support";
import { cli } from "./support";

/** A project in a folder that only its owner can enter, and ways to run the command in it. */
export function devProject(files: Record<string, string>) {
  const { scratch, dir, env: base } = createMachine(files);
  // What a killed `dev` leaves in the temporary directory goes with the test. PostgreSQL runs as another user under root.
  const TMPDIR = join(scratch, "tmp");
  mkdirSync(TMPDIR);
  for (const path of [scratch, TMPDIR]) chmodSync(path, 0o1777);
  chmodSync(dir, 0o700);
  const started: ReturnType<typeof cli>[] = [];
  const run = (...args: string[]) => {
    started.push(cli(args, { cwd: dir, env: { ...base, TMPDIR } }));
    return started.at(-1)!;
  };
  return {
    dir,
    run,
    save: (changed: Record<string, string>) => writeFiles(dir, changed),
    async remove() {
      for (const child of started) child.kill();
      await Promise.all(started);
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}

/** Waits until `dev` is ready, and returns the addresses that it printed, by name. */
export async function ready(dev: ReturnType<typeof cli>): Promise<Record<string, string>> {
  const [text] = await dev.prints(/[^]*?(Ready in|Save a file to try again)/);
  if (!text.endsWith("Ready in")) throw new Error(text);
  return Object.fromEntries(
    [...text.matchAll(/^(\S+) +((?:http|postgresql):\S+)$/gm)].map(([, name, address]) => [name, address]),
  );
}

export const json = async (url: string, init?: RequestInit): Promise<any> => (await fetch(url, init)).json();
