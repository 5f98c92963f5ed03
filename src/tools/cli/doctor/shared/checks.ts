// The lines of the report, in order. docs/assumptions.md has the A and N ids in full.
const KUBECTL = "it takes access to the cluster";
const NUBES_WRITE = "it takes a write to Nubes";

/** An id, what its line is about, and for some why it is never checked. */
const LINES = {
  tools: [
    ["node", "Node.js"],
    ["pulumi", "Pulumi"],
    ["postgres", "PostgreSQL, for the local cloud"],
  ],
  settings: [
    ["sless-token", "The sless token"],
    ["sless-api", "The sless endpoint"],
    ["nubes-token", "The Nubes token"],
    ["nubes-api", "The Nubes endpoint"],
    ["realm", "The Nubes realm"],
  ],
  sless: [
    ["A1", "/v1 takes the token, and /fn is public"],
    ["A2", "sless needs no Nubes endpoint"],
    ["A3", "The namespace follows from the token"],
    ["A4", "An unknown namespace is refused by name"],
    ["A5", "Objects live in the tenant's namespace", KUBECTL],
    ["A6", "A service has a URL, and a function only by a trigger"],
    ["A7", "A schedule has five fields"],
    ["A8", "A job's event and phases"],
    ["A9", "The four kinds have the same routes and statuses"],
    ["A10", "The upload's path and part"],
    ["A11", "The source is a JSON list"],
    ["A12", "A missing object and an unknown route look different"],
    ["A13", "No route gives the version"],
    ["A14", "A name may have 63 characters"],
    ["A15", "The runtimes and the entrypoint"],
    ["A16", "Memory and timeout"],
    ["A17", "The field for variables"],
    ["A18", "The field that names a function"],
    ["A19", "The fields that report a build"],
    ["A20", "PUT replaces the spec and builds nothing"],
    ["A21", "An object can be read until it has gone"],
    ["A22", "Every upload starts a build"],
    ["A23", "Large uploads and dependencies are built"],
    ["A24", "The proxy passes a call through"],
    ["A25", "A service's timeout is honoured"],
    ["A26-A34", "How the platform is installed", KUBECTL],
    ["A36", "Kubernetes expands $$ and $(NAME) in a variable"],
    ["A37", "How long an old pod serves, and its Deployment's name", KUBECTL],
    ["A38", "The proxy follows redirects, and sends its own Host"],
    ["A39", "Pods have a readiness probe"],
    ["A40", "The wrapper can take the pod's port"],
    ["A41", "The proxy streams a reply"],
    ["A42", "An app learns its caller's address"],
    ["A43", "Pods can start a Go binary", "it takes a Go server: its first `up` shows it"],
    ["database", "A function can reach a database"],
    ["clean-up", "The throwaway objects are removed"],
  ],
  nubes: [
    ["N1", "A request need not come from a browser"],
    ["N2", "A read is answered the first time"],
    ["N3", "Instances can be listed and searched"],
    ["N4", "The gateway shows the catalogue"],
    ["N5", "PostgreSQL's operations and their parameters"],
    ["N6", "PostgreSQL's settings come in groups"],
    ["N7", "The catalogue shows the allowed values"],
    ["N8", "An instance's description can be read"],
    ["N9", "An instance has one of four statuses"],
    ["N10", "An instance reports its settings, typed"],
    ["N11", "The host is internalMaster"],
    ["N12", "Users and databases are listed by name"],
    ["N13", "An instance's outputs hold no password"],
    ["N14", "The vault has each user's password, unwrapped"],
    ["N15", "An operation reports its verdict"],
    ["N16", "A deleted instance keeps its name"],
    ["N17-N25", "Drafts, the lock, error texts, names, recovery, TLS, S3, roles and backups", NUBES_WRITE],
  ],
} as const;

export type Section = keyof typeof LINES;
export type CheckId = (typeof LINES)[Section][number][0];

export const CHECKS: { id: CheckId; section: Section; subject: string; never?: string }[] = Object.entries(
  LINES,
).flatMap(([section, lines]) =>
  lines.map(([id, subject, never]) => ({ id, section: section as Section, subject, never })),
);
