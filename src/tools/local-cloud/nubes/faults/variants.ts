import type { FaultRow, Intercept } from "../../faults/types";
import type { NubesDialect } from "../../dialects/nubes";
import { refusalBody } from "../state/wire";
import { always, api, fails, GHOST_USER, given, LOCKED_ONCE, POST_VALUE, ROLLED_BACK, STARTED_RUN } from "./parts";

const speaks = (id: string, description: string, nubes: Partial<NubesDialect>): FaultRow => ({
  id,
  description,
  dialect: { nubes },
});

const dropsReply = (what: string, request: Intercept): FaultRow => ({
  id: `dropped-${what}-reply`,
  description: `The connection drops once, after the POST of one ${what} has taken effect.`,
  intercept: [{ ...request, afterEffect: true, drop: true }],
});

/** The other reading of each point on which the real service is unknown, and the mishaps of any network. */
export const variants: FaultRow[] = [
  ...(["value", "secret", "password", "token", "data", "record"] as const).map((key) =>
    speaks(`vault-in-${key}`, `The vault wraps a secret in \`${key}\`.`, { vaultWrapper: key }),
  ),
  speaks("vault-nested", "The vault wraps a secret in `data.value`, beside other keys.", { vaultWrapper: "nested" }),
  speaks("vault-in-lone-key", "The vault wraps a secret in its own name.", { vaultWrapper: "lone-key" }),
  speaks("vault-as-json-string", "The vault sends a secret as a string of JSON.", { vaultWrapper: "json-string" }),

  speaks("lists-as-arrays", "`users` and `databases` are arrays.", { listing: "array" }),
  speaks("lists-without-details", "`users` and `databases` have no role and no owner.", { listingDetails: false }),
  speaks("lists-absent", "`state.out` has neither `users` nor `databases`.", { listing: "absent" }),
  speaks("names-lower-cased", "Users and databases get their names in lower case.", { namesLowerCased: true }),
  speaks("admin-password-in-out", "`state.out` holds the administrator's password.", { adminPasswordInOut: true }),
  speaks("password-symbols", "Passwords have `@/#?%`, which a URL must escape.", { passwordsNeedEscaping: true }),
  speaks("host-in-internal-connect", "The host is `internalConnect.master`.", { host: "internalConnect" }),
  speaks("host-nested", "The host is `internalConnect.master.master.master`.", { host: "nested" }),
  speaks("host-cut-off", "The host ends at `.svc.`, so nothing can connect to it.", { host: "cut-off" }),
  speaks("other-cluster", "Functions run in another cluster, where an internal host does not resolve.", {
    sameCluster: false,
  }),
  speaks("row-rights", "Every user may read and write the rows of every database.", { rowRights: true }),

  speaks("partial-forms", "PostgreSQL does without optional values, and without `validate-cfs`.", {
    partialForms: true,
  }),
  speaks("flat-catalogue", "PostgreSQL has the older parameters, without groups.", { catalogue: "flat" }),
  speaks("no-value-lists", "The catalogue shows no value list, pattern or limit.", { constraintsShown: false }),
  speaks("params-as-strings", "Every member of a group is read back as a string.", { scalars: "strings" }),
  speaks("small-pages", "A page of instances has two rows at most.", { maxPageSize: 2 }),
  speaks("deleted-names-free", "A deleted instance gives up its name.", { deletedNamesFree: true }),
  speaks("descr-not-returned", "An instance's description cannot be read back.", { descrReturned: false }),
  speaks("transitional-status", "A busy instance has a status of its own.", { transitionalStatus: true }),
  {
    id: "services-not-exposed",
    description: "The gateway has no `/services` and no `/serviceOperation`.",
    intercept: [
      { api, path: /^\/(services|serviceOperation)\//, ...always, reply: { status: 404, body: "404 Not Found" } },
    ],
  },
  {
    id: "browser-agent-required",
    description: "The DDoS filter answers 403 unless `User-Agent` starts with `Mozilla/5.0`.",
    intercept: [
      {
        api,
        ...always,
        when: ({ headers }) => !headers.get("user-agent")?.startsWith("Mozilla/5.0"),
        reply: { status: 403, headers: { "content-type": "text/html" }, body: "<title>DDoS-Guard</title>" },
      },
    ],
  },

  speaks("repeated-param-adds-row", "Posting a value again adds a second row.", { repeatedParam: "adds-a-row" }),
  speaks("second-draft-409", "A second draft answers 409 and points to the first.", { secondDraftRefused: true }),
  {
    ...speaks("refused-draft-unusable", "A draft that got a 422 cannot be run again.", { refusedDraftRunnable: false }),
    outcome: [LOCKED_ONCE],
  },
  speaks("lock-never-ends", "After one operation, an instance refuses all others with 422.", { lockNeverEnds: true }),
  speaks("late-verdict", "The first read after `dtFinish` has no verdict yet.", { lateVerdict: true }),
  {
    id: "not-submitted",
    description: "One `run` is accepted, and its job never reaches the orchestrator.",
    outcome: [fails("submit")],
  },
  {
    id: "create-fails",
    description: "One `create` fails and leaves a `not created` shell.",
    outcome: [fails("create", "Job finished with FAILURE")],
  },

  {
    ...speaks("M9-reconcile-cures", "As M9, but `reconcile` brings the ghost to light.", {
      reconcileCuresGhosts: true,
    }),
    outcome: [GHOST_USER],
  },
  {
    id: "M10-false-success",
    description: "One `create_user` and one `create_database` report success and create nothing.",
    outcome: ["create_user", "create_database"].map((operation) => ({ ...fails(operation), verdict: "succeeded" })),
  },
  {
    ...speaks("M11-in-error-log", "As M11, but the value is accepted and the job fails.", { catalogue: "flat" }),
    outcome: [
      { ...fails("create", "Invalid JSON String"), ...always, when: given(({ values }) => "jsonParameters" in values) },
    ],
  },
  {
    id: "delete-rolls-back-whole",
    description: "One `delete_user` rolls back, and the user stays listed.",
    outcome: [fails("delete_user", ROLLED_BACK)],
  },

  {
    id: "rate-limited",
    description: "Two reads and two writes answer 429.",
    intercept: ["GET", "POST"].map((method) => ({
      api,
      method,
      times: 2,
      reply: { status: 429, body: refusalBody(429, "Rate limit exceeded") },
    })),
  },
  dropsReply("instance", { api, method: "POST", path: /^\/instances$/ }),
  dropsReply("draft", { api, method: "POST", path: /^\/instanceOperations$/ }),
  dropsReply("param", POST_VALUE),
  dropsReply("run", STARTED_RUN),
];
