// A `connection` that comes from another stack. No error shows a value of it.
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { type Connection, connectionUrl } from "./connection";
import type { ConnectionParts, Owner } from "./connection-component";

type Refuse = (reason: string) => Error;

const text = z.string().min(1);
// A later release may export more, which is passed over.
const linkSchema = z.object({
  host: text,
  port: z.number(),
  database: text,
  user: text,
  password: text,
  ca: text.optional(),
});
const ownerSchema = linkSchema.extend({
  access: text,
  instanceId: text,
  generation: text,
  throwaway: z.boolean().optional(),
});

export function isEventual(given: unknown): boolean {
  return pulumi.Output.isInstance(given) || given instanceof Promise;
}

/** For `link`, which takes any user's. */
export function readConnection(given: unknown, refuse: Refuse): Connection {
  return partsOf(pulumi.output(given as object).apply((value) => parse(linkSchema, value, refuse)));
}

/** For `Migrations` and `DatabaseLogin`. `check` may refuse it too, before anything uses it. */
export function readOwner(
  given: unknown,
  refuse: Refuse,
  check?: (known: z.output<typeof ownerSchema>) => void,
): Owner {
  const connection = pulumi.output(given as object).apply((value) => {
    const known = parse(ownerSchema, value, refuse);
    if (known.access !== "owner") {
      throw refuse(
        "is a DatabaseLogin's connection, and this needs the owner's. Export that of the Database or its Migrations.",
      );
    }
    check?.(known);
    return known;
  });
  const { instanceId, generation, throwaway } = pulumi.unsecret(connection);
  return {
    ...partsOf(connection),
    url: pulumi.secret(connection.apply((known) => connectionUrl(known))),
    origin: { instanceId, generation, throwaway, isRemote: true },
  };
}

/** The whole is secret, but errors and the state must be able to say which database it is. */
function partsOf(connection: pulumi.Output<z.output<typeof linkSchema>>): ConnectionParts {
  const { host, port, database, user, ca } = pulumi.unsecret(connection);
  return { host, port, database, user, ca, password: pulumi.secret(connection.password) };
}

function parse<T>(schema: z.ZodType<T>, value: unknown, refuse: Refuse): T {
  if (value === undefined || value === null) {
    throw refuse(
      "has no value. If it is another stack's output, check the output's name, run that stack's `pulumi up` first, and see that this run can decrypt its secrets.",
    );
  }
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const faults = error.issues.flatMap(({ path }) => path.slice(0, 1)).join(", ");
  throw refuse(
    `is not a connection${faults && `: it has no usable ${faults}`}. Export \`db.connection\` whole, and see that this run can decrypt the other stack's secrets.`,
  );
}
