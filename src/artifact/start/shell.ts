// Reads as much of a shell command as is plain to see. It is for checks alone: the pod's shell gets the text as written.
import { parse } from "shell-quote";

/** One program that a command runs. */
export interface Call {
  program: string;
  args: string[];
}

export interface Reading {
  calls: Call[];
  /** Each call is made, in this order and from the top of the folder: nothing branches, and nothing changes folder. */
  isStraight: boolean;
}

const SEPARATORS = ["&&", "||", ";", "|", "&", "(", ")"];
const BRANCHES = ["if", "case", "for", "while", "until", "cd", "pushd"];
/** Each of these runs the rest of its line. */
const LAUNCHERS = ["exec", "env", "npx", "cross-env"];

export function readCommand(command: string): Reading {
  const lists: string[][] = [[]];
  let isStraight = !command.includes("<<");
  let isRedirected = false;
  for (const token of tokensOf(command)) {
    if (typeof token === "string" || "pattern" in token) {
      if (!isRedirected) lists.at(-1)!.push(typeof token === "string" ? token : token.pattern);
      isRedirected = false;
    } else if ("op" in token) {
      isRedirected = !SEPARATORS.includes(token.op);
      if (!isRedirected) lists.push([]);
      if (token.op === "||") isStraight = false;
    }
  }
  const calls = lists.flatMap(callsIn);
  return { calls, isStraight: isStraight && !calls.some(({ program }) => BRANCHES.includes(program)) };
}

function tokensOf(command: string): ReturnType<typeof parse> {
  const oneLine = command
    .replaceAll("\\\n", "")
    .replace(/^\s*#.*/gm, "")
    .replaceAll("\n", " ; ");
  try {
    // A variable keeps its "$", which marks a word that only the pod can know.
    return parse(oneLine, (name) => `$${name}`);
  } catch {
    // The pod's shell knows more syntax than this parser, and reports what is really wrong.
    return [];
  }
}

function callsIn(words: string[]): Call[] {
  const at = words.findIndex((word) => !/^(\w+=|-)/.test(word));
  if (at < 0) return [];
  const call = { program: words[at]!.replace(/^(\.\/)?node_modules\/\.bin\//, ""), args: words.slice(at + 1) };
  return LAUNCHERS.includes(call.program) ? [call, ...callsIn(call.args)] : [call];
}
