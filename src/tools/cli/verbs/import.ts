import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { Deadline } from "../../../base/http/deadline";
import { NubesApi } from "../../../clients/nubes/api";
import { Problem } from "../../../base/problem";
import { ofType } from "../../stack/saved";
import { openStack } from "../../stack/stack";
import { gatherSettings, type SettingFlags } from "../shared/settings";
import { say, write } from "../shared/terminal";
import { declareAll } from "../import/declare";
import { Notes } from "../import/notes";
import { writeProgram } from "../import/program";
import { Survey } from "../import/survey";
import { type Entry, readState } from "../import/terraform";

export interface ImportFlags extends SettingFlags {
  state?: string;
  out?: string;
}

/** For the reads of one instance. */
const READ_MS = 60_000;

export async function importProgram(flags: ImportFlags): Promise<void> {
  const { out } = flags;
  if (out !== undefined && existsSync(out)) {
    throw new Problem(`${out} exists, and import overwrites no file.`, {
      next: "Remove it, or give --out another name.",
    });
  }
  const state = flags.state === undefined ? undefined : await stateIn(flags.state);
  const { nubes } = await gatherSettings(flags, process.env);
  if (!nubes.token && process.env.NUBES_API_TOKEN) {
    throw new Problem("no token is set: NUBES_API_TOKEN is Terraform's variable.", {
      next: "Set NUBES_TOKEN to the same value.",
    });
  }

  const api = (): NubesApi => new NubesApi(nubes, new Deadline(READ_MS, undefined, say));
  const rows = (await api().listInstances("")).filter((row) => !row.isDeleted);
  const notes = new Notes();
  const found = await new Survey(api, rows, await idsInStack(flags), notes).take(state);
  const declarations = await declareAll(api, found, notes);
  write(process.stderr, String(notes));
  if (declarations.length === 0) {
    throw new Problem(`there is nothing to adopt at ${api().endpoint}.`, {
      next: "If there should be, check that the endpoint and the token are those of the account that you mean.",
    });
  }

  const program = writeProgram(declarations);
  if (out === undefined) write(process.stdout, program);
  else await writeFile(out, program, { flag: "wx" });
  say(
    `Wrote ${declarations.length} resource${declarations.length === 1 ? "" : "s"} to ${out ?? "standard output"}. Next: pulumi preview, then pulumi up.`,
  );
  if (notes.adopted.length > 0) {
    const addresses = [...new Set(notes.adopted)].map((address) =>
      /^[\w.-]+$/.test(address) ? address : `'${address.replaceAll("'", "'\\''")}'`,
    );
    say(
      `After that, have Terraform forget them, and take them out of its .tf files:\n  terraform state rm ${addresses.join(" \\\n    ")}`,
    );
  }
  if (notes.isIncomplete)
    throw new Problem("the program is incomplete: it lacks what could not be read, as listed above.");
}

async function stateIn(file: string): Promise<Entry[]> {
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file));
  return readState(new TextDecoder().decode(bytes), file === "-" ? "standard input" : file);
}

async function idsInStack({ stack, cwd }: ImportFlags): Promise<Set<string>> {
  const resources = stack === undefined ? [] : await openStack({ stack, cwd }).resources();
  const ours = ofType(
    resources,
    "nubes:Instance",
    "nubes:Postgres",
    "nubes:S3Bucket",
    "nubes:PostgresUser",
    "nubes:PostgresDatabase",
  );
  return new Set(ours.map(({ id = "" }) => id.toLowerCase()));
}
