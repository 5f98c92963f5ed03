import { z } from "zod";
import type { Traits } from "../../../src/pod/protocol/traits";
import { DEFAULTS } from "../../../src/clients/sless/assumptions";
import { RESERVED_VARIABLES } from "../../../src/clients/sless/workload";
import { commonFields, derived, field, type InputsOf } from "../../core/fields";
import { keepField } from "../../core/keep";
import { wholeNumber } from "../../core/schemas";
import { objectName, probe } from "../shared/schemas";

const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/)
  .refine((name) => !RESERVED_VARIABLES.includes(name));
const variableValue = z
  .union([z.string(), z.number(), z.boolean()], "must be text.")
  .transform(String)
  .refine((value) => !value.includes("\0"), "must not hold a NUL character.");

const variables = z.record(variableName, variableValue, {
  error: ({ code }) =>
    code === "invalid_key"
      ? `a variable's name has letters, digits and underscores, and starts with no digit. ${new Intl.ListFormat("en").format(RESERVED_VARIABLES)} are reserved.`
      : undefined,
});
const entrypoint = z
  .string()
  .trim()
  .regex(/^\S.*\.[^\s.]+$/, 'must be module.function, such as "handler.handle".');
const folder = z.string().refine((dir) => dir.trim() !== "", "must name a folder.");

const output = z.string().refine((path) => path.trim() !== "");
const build = z.union(
  [
    z.strictObject({ command: z.string().trim().min(1), output: z.union([output, z.array(output).min(1)]) }),
    z.literal(false),
  ],
  'must be false, or a command and what it makes, as in { command: "npm run build", output: "dist" }.',
);

const code = z.strictObject(
  { kind: z.string(), dir: z.string().optional(), seedFile: z.string().optional() },
  "is for this package's own use. Give your code's folder as sourceDir.",
);

/** What the state keeps of an artifact. */
export interface SavedArtifact extends Traits {
  hash: string;
  /** It was uploaded without regard to .gitignore, so it may hold files that would now be left out. */
  mayHaveIgnoredFiles?: true;
  /** The `otherCodeHash` that the folder had while its `codeHash`, which did not cover that code then, was first kept. */
  otherCodeAtUpgrade?: string;
}

/** What sless stores, and so what a refresh reads back. */
export const specFields = {
  runtime: field(z.string().trim().toLowerCase().optional(), "update"),
  entrypoint: field(entrypoint.optional(), "update"),
  memoryMb: field(wholeNumber(1, 4096).optional(), "update"),
  timeoutSec: field(wholeNumber(1, 900).default(DEFAULTS.timeoutSec), "update"),
  env: field(variables.default({}), "update", { secret: true, secretInput: true }),
};

/** Of a function, and of a service but for its URL. */
export const workloadFields = {
  ...commonFields,
  name: field(objectName.optional(), "replace"),
  onDelete: keepField,
  sourceDir: field(folder.optional(), "ignore"),
  code: field(code.optional(), "ignore"),
  command: field(z.string('must be text, such as "node server.js".').optional(), "ignore"),
  task: field(z.enum(["schedule", "migrations"]).optional(), "ignore"),
  build: field(build.optional(), "ignore"),
  wrapper: field(z.boolean("must be true or false.").optional(), "ignore"),
  isPrivate: field(z.literal(true).optional(), "update"),
  /** What each pod must pass before it is ready. */
  probe: field(probe, "update"),
  /** Its URL under /fn, which the wrapper is told. */
  route: derived<string | undefined>("update"),
  unpublished: field(z.boolean().optional(), "update"),
  literalEnv: field(z.array(z.string()).optional(), "ignore"),
  exclude: field(z.array(z.string()).optional(), "ignore"),
  allowUnknownRuntime: field(z.boolean().optional(), "ignore"),
  /** The program has `sourceDir` in `ignoreChanges`, so no other code than that of `codeHash` may be uploaded. */
  keepsCode: derived<true | undefined>("ignore"),
  /** It is `artifact` that says whether other code must go up. */
  codeHash: derived<string>("ignore"),
  artifact: derived<SavedArtifact>("update"),
  ...specFields,
  // After a rename or a move the marker follows, so that a new stack with the old name is refused.
  marker: derived<string | undefined>("update"),
};

export type WorkloadInputs = InputsOf<typeof workloadFields, "runtime" | "entrypoint" | "memoryMb">;
