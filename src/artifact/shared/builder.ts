// What every builder is given, and what it returns.
import type { TaskKind } from "../../pod/protocol/command";
import type { Traits } from "../../pod/protocol/traits";
import type { BuildStep } from "../build/step";
import type { Folder, SourceFile } from "../files/folder";

/** A function's one description of its code. Its paths are absolute, or relative to the working directory. */
export interface Code {
  /** A row of the table in ../index.ts. Without one, `runtime` and the handler's file choose the row. */
  kind?: string;
  dir?: string;
  /** gitignore patterns, applied after the defaults, .gitignore and .slessignore. */
  exclude?: string[];
  runtime?: string;
  entrypoint?: string;
  /** Starts a web server, in place of a handler. */
  command?: string;
  /** The command runs to its end instead. For migrations, the development dependencies are installed too. */
  task?: TaskKind;
  /** Runs in the folder before that is read. With `false`, something else has built it. */
  build?: BuildStep | false;
  /** With `false`, sless loads the handler itself. */
  wrapper?: boolean;
  /** It has no URL, so only a schedule or a job calls it. Such code is never a web server. */
  unpublished?: boolean;
  /** A .sql file that runs after the migrations. */
  seedFile?: string;
}

/** The code, and what the caller knows of the function that it is built for. */
export interface BuildRequest extends Code {
  /** Where the program runs, if not in the working directory. */
  programDir?: string;
  /** The function's time limit. */
  timeoutSec?: number;
  /** The wrapper lets through only the callers who have this. */
  token?: string;
  /** The wrapper gives its logs only to the callers who have this. */
  wrapperKey?: string;
  /** An entrypoint that sless still has for the function. The zip serves that one too. */
  formerEntrypoint?: string;
  /** Tells a debugger on this machine where each file came from. */
  debug?: boolean;
  /** It is for the local cloud, whose pods are processes of this machine. */
  isLocal?: boolean;
  /** The CPU of the platform's nodes, as Go names it. */
  podCpu?: string;
  /** The caller wants no zip, and code with this `codeHash` has passed the checks before: it need not be compiled. */
  checkedCodeHash?: string;
  /** Shared by the builds of one command, which then read a monorepo's packages once. */
  cache?: Map<string, unknown>;
  /** Shared by builds between which no file changes, which then read each sibling's folder once. */
  siblings?: Map<string, { folder: Folder; files: SourceFile[] }>;
}

export interface Build {
  runtime: string;
  /** The handler. With the wrapper, sless is given `WRAPPER_ENTRYPOINT` instead, and a command has only that. */
  entrypoint: string;
  /** A function's public output. Users' jobs run again when it changes, so the same files must always give the same. */
  codeHash: string;
  /** Of the code that `codeHash` does not cover: TypeScript that no import leads to, and siblings' files. */
  otherCodeHash?: string;
  /** Whatever else decides the zip, as JSON. It goes into the artifact's `hash`. */
  settings?: unknown;
  /** Takes the place of `codeHash` in the artifact's `hash`, where that covers a file that does not decide the zip. */
  rebuildHash?: string;
  traits?: Traits;
  /** What the platform will install, by its lock: each package's version, or its versions as "1.0.0, 2.0.0". */
  packages?: Record<string, string>;
  /** Built into the wrapper, and new each time. */
  uploadId?: string;
  warnings?: string[];
  /** The files that it was made from, in its folder or outside. */
  paths?: string[];
  /** The user's files, as they were read. A preview names those that change. */
  files?: SourceFile[];
  /** Those of its folder that the rules let up. */
  uploaded?: string[];
  /** Why it must not take the place of an upload that was made without regard to .gitignore, if it must not. */
  findLostFiles?(): string | undefined;
  /** The archive of what was hashed, whatever has happened to the folder since. */
  zip(): Uint8Array;
}
