import { z } from "zod";
import type { ProviderSettings } from "../../../src/base/settings";
import { commonFields, derived, field, type InputsOf } from "../../core/fields";
import { oneOf } from "../../core/schemas";
import type { Site } from "../../core/state";
import { objectName } from "../shared/schemas";

const text = z.string();

const access = oneOf("read", "write");
/** `access` is absent if its last step failed. */
const savedVersion = z.object({ user: text, role: text, markers: z.array(text), access: access.optional() });
export type SavedVersion = z.output<typeof savedVersion>;

export const loginFields = {
  ...commonFields,
  name: field(objectName.optional(), "replace"),
  access: field(access, "update"),
  /** The role that has the rights, which all versions share. */
  role: derived<string>("update"),
  /** Its user shares its rights with no other version, so `role` is not settled. The next `up` does that. */
  hasOwnRights: derived<true | undefined>("update"),
  /** The login's versions as the state had them when the run began. Absent if that could not be read. */
  versions: field(z.array(savedVersion).optional(), "ignore"),
  /** A later version has taken its place, and it stays for `keepPrevious`. */
  isPrevious: field(z.literal(true).optional(), "stateOnly"),
  /** The function that runs the SQL. */
  runner: field(objectName, "stateOnly"),

  instanceId: field(text, "refuse"),
  database: field(text, "refuse"),
  /** The database's. One that was made anew has none of the grants. */
  generation: field(text, "update"),

  /** A new one is tried at once, so that a wrong one fails `up`. */
  ca: field(text.optional(), "update"),

  // A delete has nothing but these to connect with.
  host: field(text, "stateOnly"),
  port: field(z.number(), "stateOnly"),
  owner: field(text, "stateOnly"),
  ownerPassword: field(text, "stateOnly", { secret: true }),
  nubesEndpoint: field(text.optional(), "ignore"),
  /** The database's, which need not be the login's. */
  nubesProvider: field(z.custom<ProviderSettings>().optional(), "stateOnly", { secret: true, secretInput: true }),
  /** The database is another stack's, whose Nubes account this one may not have. So Nubes is never asked. */
  isRemote: field(z.literal(true).optional(), "stateOnly"),
  nubesSite: derived<Site | undefined>("stateOnly"),

  /** The names that the program gave. With them, a first preview can find an owner that it is to adopt. */
  named: field(z.object({ instance: text.optional(), owner: text.optional() }), "ignore"),
};

export type LoginInputs = InputsOf<typeof loginFields>;
