// Finds the command that starts a folder's web server: the program's, or else the folder's own.
import { SourceError } from "../files/error";
import type { Folder } from "../files/folder";
import { type Family, familyOfRuntime, findFamily, refuseIfAlsoPython } from "./family";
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
}

type Written = Pick<Start, "command" | "shown" | "property" | "warnings">;

export function givenStart(folder: Folder, command: string, runtime?: string): Start {
  const text = command.replace(/\r\n?/g, "\n").trim();
  if (text.split("\n").every((line) => /^\s*(#|$)/.test(line))) {
    throw new SourceError("command", `is empty. Give the command that starts the server, such as "node server.js".`);
  }
  if (runtime !== undefined && !familyOfRuntime(runtime)) {
    throw new SourceError("command", `needs a Node or Python runtime. In ${runtime}, write a handler.`);
  }
  return readStart(folder, { command: text, shown: "the command", property: "command", warnings: [] }, runtime);
}

/** The `web` line of its Procfile, or else the `start` of its package.json. */
export function ownStart(folder: Folder, runtime?: string): Start | undefined {
  if (runtime !== undefined && !familyOfRuntime(runtime)) return undefined;
  const procfile = readProcfile(folder);
  if (procfile) {
    const shown = `the "web" line of "${folder.shown}/Procfile"`;
    const warnings = procfile.others.length > 0 ? [`only ${shown} is run, and not ${procfile.others.join(", ")}.`] : [];
    return readStart(folder, { command: procfile.web, shown, property: "sourceDir", warnings }, runtime);
  }
  if ((runtime && familyOfRuntime(runtime) !== "nodejs") || !hasScript(readPackage(folder), "start")) return undefined;
  if (runtime === undefined) refuseIfAlsoPython(folder);
  const shown = `the "start" of "${folder.shown}/package.json"`;
  return readStart(folder, { command: "npm start", shown, property: "sourceDir", warnings: [] }, runtime);
}

function readStart(folder: Folder, written: Written, runtime?: string): Start {
  const { command, shown, property } = written;
  const reading = readCommand(command);
  if (runtime === undefined && folder.files.some(({ path }) => path === "go.mod")) {
    throw new SourceError(
      property,
      `"${folder.shown}" is a Go module, and only Node and Python start by a command. Write a handler.go; or if ` +
        `${shown} needs no Go, set runtime.`,
    );
  }
  const family = runtime === undefined ? findFamily(folder, reading.calls, shown) : familyOfRuntime(runtime)!;
  if (family !== "nodejs") return { ...written, ...reading, family };
  const from = readPackage(folder);
  return { ...written, ...readWithScripts(command, from), command: withoutNpm(command, from), family };
}
