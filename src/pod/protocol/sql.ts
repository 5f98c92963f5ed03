// What the SQL runner (src/pod/tasks/sql) is asked, and what it answers. A `destroy` talks to the runner that an earlier
// release deployed, so add fields here, and never change one.

/** The owner's way into a database. It travels with each request, so the runner itself holds no secret. */
export interface Target {
  host: string;
  port: number;
  database: string;
  user: string;
  password: string;
  /** A certificate authority, as PEM, with which to verify the server. */
  ca?: string;
}

export type Access = "read" | "write";

export interface Requests {
  /** Makes one version of a login, or brings it up to date. */
  login: {
    /** The lasting role, which has the rights. */
    role: string;
    /** Who logs in. The first version's user is the role itself. */
    user: string;
    password: string;
    access: Access;
    /** The comments that show a role to be ours. The first is the one to write. */
    markers: string[];
    /** The users of the login's other versions that the stack knows. When a user is new, all others are dropped. */
    otherUsers?: string[];
    /** What the stack last gave the role. It counts only where the role's own comment does not say. */
    earlierAccess?: Access;
    /** What names the login in every version, and after a destroy. A role that was kept for it is taken back. */
    login?: string;
  };
  /** Drops a user, whose sessions get `drainMs` to end, and the lasting role if it has no other. */
  revoke: {
    /** The user. */
    role: string;
    markers: string[];
    drainMs: number;
    /** Absent if that is the user itself. */
    lastingRole?: string;
    /** The program still has a version of this login. */
    keepRole?: boolean;
    password?: string;
    /** In a destroy, the login's name: a role that the owner has restricted is kept for it. */
    keepFor?: string;
  };
}

export interface Results {
  login: { warnings: string[] };
  /** `kept` completes the sentence "The role is still there, since ...". */
  revoke: { kept?: string; endedSessions: number };
}

/** What to do about a role that was made on PostgreSQL 15 without the ADMIN option, once the server is 16 or later. */
export function adminCure(role: string, owner: string): string {
  const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;
  return (
    `The database's owner may not change the role "${role}", so its password still works: from PostgreSQL 16 that takes ` +
    "the ADMIN option, which a role that was made on 15 lacks. Ask Nubes's support to run this as a superuser, and " +
    `then try again:\n  GRANT ${quote(role)} TO ${quote(owner)} WITH ADMIN OPTION;`
  );
}

export type Operation = keyof Requests;
export type Request = { [Op in Operation]: { op: Op; target: Target } & Requests[Op] }[Operation];
export type Answer<Op extends Operation = Operation> = { result: Results[Op] } | { error: string };

export interface SqlEvent {
  /** Ties an answer to its request. */
  id: string;
  request: string;
}

/** As base64, which no shell, log line or `$(NAME)` of Kubernetes can change. */
export const encode = (value: unknown): string => Buffer.from(JSON.stringify(value)).toString("base64");
export const decode = <T>(text: string): T => JSON.parse(Buffer.from(text, "base64").toString()) as T;

export function describeAnswer(id: string, answer: Answer): string {
  return `answer-${id}[${encode(answer)}]`;
}

/** Undefined unless the job's output has the whole answer to this very request. */
export function readAnswer<Op extends Operation>(id: string, output: string): Answer<Op> | undefined {
  const [, text] = new RegExp(`answer-${id}\\[([\\w+/=]+)\\]`).exec(output) ?? [];
  return text === undefined ? undefined : decode(text);
}
