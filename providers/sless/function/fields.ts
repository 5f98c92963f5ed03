import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { withDatabaseOf } from "../../../src/pod/protocol/migrations/variables";
import { DEFAULTS } from "../../../src/clients/sless/assumptions";
import { type Packaging, RESERVED_VARIABLES } from "../../../src/clients/sless/workload";
import { commonFields, derived, field, type InputsOf } from "../../core/fields";
import { keepField } from "../../core/keep";
import { wholeNumber } from "../../core/schemas";
import { objectName } from "../shared/schemas";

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

/** Of a `Migrations`: what its code hash cannot see. State from version 0.1.0 has none, and that is no change. */
export const planHash = field(z.string().optional(), "update", { same: (saved) => saved === undefined });

/** What sless stores, and so what a refresh reads back. */
export const specFields = {
  runtime: field(z.string().trim().toLowerCase().optional(), "update"),
  entrypoint: field(entrypoint.optional(), "update"),
  memoryMb: field(wholeNumber(1, 4096).default(DEFAULTS.memoryMb), "update"),
  timeoutSec: field(wholeNumber(1, 900).default(DEFAULTS.timeoutSec), "update"),
  env: field(variables.default({}), "update", {
    secret: true,
    secretInput: true,
    same: (saved, env, inputs) => isDeepStrictEqual(saved, withDatabaseOf({ ...inputs, env }, saved)),
  }),
};

/** Of a function, and of a service but for its URL. */
export const workloadFields = {
  ...commonFields,
  name: field(objectName.optional(), "replace"),
  onDelete: keepField,
  sourceDir: field(folder, "ignore"),
  sourceKind: field(z.enum(["migrations", "sql"]).optional(), "ignore"),
  seedFile: field(z.string().optional(), "ignore"),
  isPrivate: field(z.literal(true).optional(), "update"),
  unpublished: field(z.boolean().optional(), "update"),
  literalEnv: field(z.array(z.string()).optional(), "ignore"),
  planHash,
  exclude: field(z.array(z.string()).optional(), "ignore"),
  allowUnknownRuntime: field(z.boolean().optional(), "ignore"),
  codeHash: derived<string>("update"),
  /** The code was checked under the rules on .gitignore and credentials, which releases up to 0.2.0 did not have. */
  obeysGitignore: derived<true | undefined>("ignore"),
  // An earlier release's state has none, so the first `up` after an upgrade builds the function anew.
  packaging: derived<Packaging>("update"),
  ...specFields,
  // After a rename or a move the marker follows, so that a new stack with the old name is refused.
  marker: derived<string | undefined>("update"),
};

export type WorkloadInputs = InputsOf<typeof workloadFields, "runtime" | "entrypoint">;
