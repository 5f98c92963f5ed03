import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { Deadline } from "../../../base/http/deadline";
import { Problem } from "../../../base/problem";
import { NubesApi } from "../../../clients/nubes/api";
import { Pulumi } from "../../stack/pulumi";
import { ofType } from "../../stack/saved";
import { Stack } from "../../stack/stack";
import type { FlagsOf, settingsVerb } from "../shared/flags";
import { gatherSettings } from "../shared/settings";
import { say, write } from "../shared/terminal";
import { declareAll } from "./declare";
import { Notes } from "./notes";
import { writeProgram } from "./program";
import { Survey } from "./survey";
import { readState, type TerraformObject } from "./terraform";
import { writeWorkloads } from "./workloads";

/** For the reads of one instance. */
const READ_MS = 60_000;

/** A program that adopts the objects of a Terraform state, or else all of the account's, but for what `stack` owns. */
export async function adoptingProgram(
  flags: FlagsOf<typeof settingsVerb> & { state?: string },
): Promise<{ program: string; count: number; notes: Notes }> {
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
  const found = await new Survey(api, rows, await idsInStack(flags.stack), notes).take(state);
  const declarations = await declareAll(api, found, notes);
  write(process.stderr, String(notes));
  if (declarations.length === 0) {
    throw new Problem(`there is nothing to adopt at ${api().endpoint}.`, {
      next: "If there should be, check that the endpoint and the token are those of the account that you mean.",
    });
  }
  const workloads = (state ?? []).flatMap((object) => (object.kind === "other" && object.workload) || []);
  return { program: writeProgram(declarations) + writeWorkloads(workloads), count: declarations.length, notes };
}

async function stateIn(file: string): Promise<TerraformObject[]> {
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file));
  return readState(new TextDecoder().decode(bytes), file === "-" ? "standard input" : file);
}

async function idsInStack(stack?: string): Promise<Set<string>> {
  const resources = stack === undefined ? [] : await new Stack(new Pulumi(process.env), ".", stack).resources();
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
