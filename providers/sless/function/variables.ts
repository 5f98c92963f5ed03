// Variables that would be lost, or would reach the code as something other than what the user meant.
// No message shows a value.
import { Problem } from "../../../src/base/problem";
import { decodesVariables } from "../../../src/pod/protocol/traits";
import { mayBeExpanded } from "../../../src/pod/protocol/variables";
import type { SlessApi } from "../../../src/clients/sless/api";
import type { SlessObject } from "../../../src/clients/sless/wire";
import { ENTRYPOINT_VARIABLE, programVariables } from "../../../src/clients/sless/workload";
import type { Draft } from "../../core/definition";
import { isKnown } from "../../core/unknown";
import { hasOutputAsText, OUTPUT_AS_TEXT } from "../shared/schemas";
import type { WorkloadInputs } from "./fields";

/** Call it once the code has been read, since much depends on whether it gets the wrapper. */
export function checkVariables({ inputs, previous, refuse }: Draft<WorkloadInputs, SlessApi>): void {
  if (typeof inputs.env !== "object") return;
  for (const [name, value] of Object.entries(inputs.env)) {
    if (hasOutputAsText(value)) {
      refuse(`env.${name}`, OUTPUT_AS_TEXT);
    } else if (name === "PORT" && inputs.artifact.hasCommand) {
      refuse(
        "env.PORT",
        "is chosen when the server starts. Remove it, and have the server listen on the PORT that it gets.",
      );
    } else if (isKnown(inputs.artifact) && !decodesVariables(inputs.artifact) && mayBeExpanded(value)) {
      refuse(
        `env.${name}`,
        `has "$$" or "$(NAME)", which Kubernetes may expand, and only the wrapper prevents it. ` +
          `${inputs.wrapper === false ? "With wrapper: false there is none" : "Only Node and Python functions have it"}. ` +
          'Write a single "$" or the other variable\'s value if you mean that. For the text itself, ' +
          "pass it in base64 and decode it in the code.",
      );
    } else if (
      previous &&
      !decodesVariables(previous.artifact ?? {}) &&
      changesMeaning(inputs, name, previous.env?.[name])
    ) {
      refuse(`env.${name}`, chooseMeaning(name));
    }
  }
}

/** The same refusal from what sless has, which also covers an adoption and a value that was set by hand. */
export function refuseChangedMeanings(inputs: WorkloadInputs, live: SlessObject): void {
  const names = Object.keys(live.env ?? {}).filter((name) => changesMeaning(inputs, name, live.env![name]));
  if (names.length > 0) throw new Problem(names.map((name) => `env.${name} ${chooseMeaning(name)}`).join("\n"));
}

/** `deployed` went to the platform as it is, so the code has probably been getting it expanded (A36). */
function changesMeaning({ env, literalEnv = [], artifact }: WorkloadInputs, name: string, deployed = ""): boolean {
  const wanted = env[name] ?? "";
  if (!artifact.hasWrapper || !mayBeExpanded(deployed) || !mayBeExpanded(wanted)) return false;
  return wanted !== undoubled(deployed) && isKnown(literalEnv) && !literalEnv.includes(name);
}

/** What Kubernetes makes of a value that names no other variable. */
function undoubled(value: string): string | undefined {
  return mayBeExpanded(value.replaceAll("$$", "")) ? undefined : value.replaceAll("$$", "$");
}

function chooseMeaning(name: string): string {
  return (
    'is deployed with "$$" or "$(NAME)", which Kubernetes probably turns into "$" and that variable\'s value. From now ' +
    'on the code gets a value exactly as it is written. To keep what it has been getting, write "$" for each "$$", and ' +
    `the value itself for "$(NAME)". If it is right as written, add literalEnv: ["${name}"] for one \`up\`.`
  );
}

/** A takeover replaces all the variables, and one that the program lacks is in no state to bring back. */
export function refuseLostVariables({ env, code, artifact }: WorkloadInputs, live: SlessObject): void {
  if (typeof env !== "object" || !isKnown(code)) return;
  const isSetByUs = (name: string): boolean =>
    name === ENTRYPOINT_VARIABLE || (artifact.getsDatabase === true && name.startsWith("MIGRATIONS_"));
  const lost = Object.keys(programVariables(live)).filter((name) => !Object.hasOwn(env, name) && !isSetByUs(name));
  if (lost.length === 0) return;
  throw new Problem(`taking over "${live.name}" would remove its variables ${lost.sort().join(", ")}.`, {
    next: "Nothing was changed. Add them to `env`, with their values. Those that you take out after one `up` are removed.",
  });
}
