// Finds the command that a function runs: the program's, or else the one that starts the folder's web server.
import { posix } from "node:path";
import type { TaskKind } from "../../pod/protocol/command";
import { SourceError } from "../files/error";
import type { Folder } from "../files/folder";
import { type Family, familyOfPrograms, familyOfRuntime, findFamily, refuseIfAlsoPython } from "./family";
import { findGoPrograms, type GoProgram, onlyProgram, pathInPod, programOf, withBinaries } from "./go";
import { readProcfile } from "./procfile";
import { hasScript, readPackage, readWithScripts, withoutNpm } from "./scripts";
import { readCommand, type Reading } from "./shell";

export interface Start extends Reading {
  /** What the pod's shell runs. */
  command: string;
  family: Family;
  /** Where it is written, for messages. */
  shown: string;
  /** The argument to blame for it. */
  property: "command" | "sourceDir";
  warnings: string[];
  /** Present if it runs to its end, and is no server. */
  task?: TaskKind;
  /** Those that are to be compiled for it. Its family is then Node's, whose wrapper runs it. */
  goPrograms?: GoProgram[];
}

type Written = Pick<Start, "command" | "shown" | "property" | "warnings" | "task">;

export function givenStart(
  folder: Folder,
  command: string,
  { runtime, task }: { runtime?: string; task?: TaskKind },
): Start {
  const text = command.replace(/\r\n?/g, "\n").trim();
  if (text.split("\n").every((line) => /^\s*(#|$)/.test(line))) {
    const example = task
      ? `to run, such as "npm run ${task === "schedule" ? "report" : "migrate"}"`
      : 'that starts the server, such as "node server.js"';
    throw new SourceError("command", `is empty. Give the command ${example}.`);
  }
  if (runtime !== undefined && !familyOfRuntime(runtime)) {
    throw new SourceError("command", `needs a Node or Python runtime. For a Go program, leave runtime out.`);
  }
  return readStart(folder, { command: text, shown: "the command", property: "command", warnings: [], task }, runtime);
}

/** The `web` line of its Procfile, or else the `start` of its package.json, or else its Go program. */
export function ownStart(folder: Folder, runtime?: string): Start | undefined {
  if (runtime !== undefined && !familyOfRuntime(runtime)) return undefined;
  const procfile = readProcfile(folder);
  if (procfile) {
    const shown = `the "web" line of "${folder.shown}/Procfile"`;
    const warnings = procfile.others.length > 0 ? [`only ${shown} is run, and not ${procfile.others.join(", ")}.`] : [];
    return readStart(folder, { command: procfile.web, shown, property: "sourceDir", warnings }, runtime);
  }
  if (runtime && familyOfRuntime(runtime) !== "nodejs") return undefined;
  if (!hasScript(readPackage(folder), "start")) {
    const programs = findGoPrograms(folder);
    if (programs.length === 0) return undefined;
    const program = onlyProgram(folder, programs);
    const written = { shown: `the Go program of "${folder.shown}"`, property: "sourceDir" as const, warnings: [] };
    return goStart({ ...written, command: `exec ${pathInPod(program)}` }, [program]);
  }
  if (runtime === undefined) refuseIfAlsoPython(folder);
  const shown = `the "start" of "${folder.shown}/package.json"`;
  return readStart(folder, { command: "npm start", shown, property: "sourceDir", warnings: [] }, runtime);
}

function readStart(folder: Folder, written: Written, runtime?: string): Start {
  const { command, shown } = written;
  const reading = readCommand(command);
  const go =
    runtime && familyOfRuntime(runtime) !== "nodejs" ? undefined : readGoStart(folder, written, reading, runtime);
  if (go) return go;
  const family = runtime === undefined ? findFamily(folder, reading.calls, shown) : familyOfRuntime(runtime)!;
  if (family !== "nodejs") return { ...written, ...reading, family };
  const from = readPackage(folder);
  return {
    ...written,
    ...readWithScripts(command, from),
    command: withoutNpm(command, from, written.task !== undefined),
    family,
  };
}

/** Undefined unless the command is for the folder's Go programs. */
function readGoStart(folder: Folder, written: Written, { calls }: Reading, runtime?: string): Start | undefined {
  const { command, shown, property } = written;
  const programs = findGoPrograms(folder);
  const has = (file: string): boolean => folder.files.some(({ path }) => path === posix.normalize(file));
  const named = programs.filter((program) => calls.some((call) => programOf(call, programs) === program));
  // A script may call any of them.
  const script = calls.find(({ program, args }) => has(/^(ba)?sh$/.test(program) ? (args[0] ?? "") : program));
  const isOfScript = script && programs.length > 0 && !has("package.json") && !familyOfPrograms(calls);
  if (named.length > 0 || isOfScript) {
    if (calls.some((call) => call.program === "go" && !programOf(call, programs))) {
      throw new SourceError(
        property,
        `A pod has no go, and ${shown} runs it. Name only the program: it is compiled for you.`,
      );
    }
    return goStart({ ...written, command: withBinaries(command, calls, programs) }, script ? programs : named);
  }
  if (runtime !== undefined || !has("go.mod")) return undefined;
  const names = programs.map(({ name }) => `"${name}"`).join(" or ");
  throw new SourceError(
    property,
    `"${folder.shown}" is a Go module, and ${shown} starts none of its programs. ` +
      `${names ? `Set command to ${names}` : "Add a main package"}; or if it needs no Go, set runtime.`,
  );
}

/** It has no calls to check, since the files that they name are yet to be compiled. */
function goStart(written: Written, goPrograms: GoProgram[]): Start {
  return { ...written, calls: [], isStraight: false, family: "nodejs", goPrograms };
}
