// The arguments that functions and services share, and the code that they point to.
import { relative, resolve, sep } from "node:path";
import { z } from "zod";
import { Problem } from "../../../src/problem";
import type { SlessApi } from "../../../src/sless/api";
import { DEFAULTS, RUNTIMES } from "../../../src/sless/assumptions";
import { OWNER_VARIABLE } from "../../../src/sless/objects";
import { readSource, type Source, SourceError } from "../../../src/source";
import { wholeNumber } from "../../core/arguments";
import type { Draft } from "../../core/definition";
import { isKnown, UNKNOWN } from "../../core/unknown";
import { objectName } from "./common";

export interface WorkloadInputs {
  sourceDir: string;
  sourceKind?: "migrations";
  exclude?: string[];
  runtime: string;
  allowUnknownRuntime?: boolean;
  entrypoint: string;
  memoryMb: number;
  timeoutSec: number;
  env: Record<string, string>;
  codeHash: string;
}

const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/)
  .refine((name) => name !== OWNER_VARIABLE);
const variableValue = z
  .union([z.string(), z.number(), z.boolean()], "must be text.")
  .transform(String)
  .refine((value) => !value.includes("\0"), "must not hold a NUL character.");

export const workloadSchema = {
  name: objectName.optional(),
  sourceDir: z.string().refine((dir) => dir.trim() !== "", "must name a folder."),
  sourceKind: z.literal("migrations").optional(),
  exclude: z.array(z.string()).optional(),
  runtime: z.string().trim().toLowerCase().optional(),
  allowUnknownRuntime: z.boolean().optional(),
  entrypoint: z
    .string()
    .trim()
    .regex(/^\S.*\.[^\s.]+$/, 'must be module.function, such as "handler.handle".')
    .optional(),
  memoryMb: wholeNumber(1, 4096).default(DEFAULTS.memoryMb),
  timeoutSec: wholeNumber(1, 900).default(DEFAULTS.timeoutSec),
  env: z
    .record(variableName, variableValue, {
      error: ({ code }) =>
        code === "invalid_key"
          ? `a variable's name has letters, digits and underscores, and starts with no digit. ${OWNER_VARIABLE} is reserved.`
          : undefined,
    })
    .default({}),
};

/** Hashes the code, and takes the runtime and the entrypoint from it. */
export async function prepareWorkload({ inputs, programDir, refuse }: Draft<WorkloadInputs, SlessApi>): Promise<void> {
  if (
    inputs.runtime !== undefined &&
    isKnown(inputs.runtime) &&
    !RUNTIMES.includes(inputs.runtime) &&
    !inputs.allowUnknownRuntime
  ) {
    refuse("runtime", `must be one of ${RUNTIMES.join(", ")}. For a newer one, set allowUnknownRuntime: true.`);
  }
  if (isKnown(inputs.sourceDir)) {
    // An absolute path would tie the state to one machine.
    inputs.sourceDir = relative(".", resolve(programDir, inputs.sourceDir)).replaceAll(sep, "/") || ".";
  }

  inputs.codeHash = UNKNOWN;
  if (!isKnown(inputs.sourceDir, inputs.exclude, inputs.runtime, inputs.entrypoint)) return;
  try {
    const { runtime, entrypoint, hash } = await read(inputs);
    Object.assign(inputs, { runtime, entrypoint, codeHash: hash });
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return refuse(error.property, error.message);
  }
  const override = inputs.env.SLESS_ENTRYPOINT;
  if (override !== undefined && isKnown(override) && override !== inputs.entrypoint) {
    refuse("env.SLESS_ENTRYPOINT", "the platform sets this from `entrypoint`, and the two differ. Remove it.");
  }
}

/** The code as it is now. Its own hash is what gets saved, should the folder have changed since the check. */
export function sourceOf(inputs: WorkloadInputs): Promise<Source> {
  return read(inputs).catch((error: unknown) => {
    throw error instanceof SourceError ? new Problem(`${error.property}: ${error.message}`) : error;
  });
}

function read({ sourceDir, sourceKind, runtime, entrypoint, exclude }: WorkloadInputs): Promise<Source> {
  return readSource({ dir: sourceDir, kind: sourceKind, runtime, entrypoint, exclude });
}
