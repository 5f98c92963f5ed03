import type { FaultRow, Reply } from "../../faults/types";
import { crashBody, refusalBody, unauthorisedBody } from "../state/wire";
import {
  always,
  api,
  fails,
  GHOST_USER,
  given,
  LOCKED_ONCE,
  NO_SECRET,
  POST_VALUE,
  READ_OPERATION,
  ROLLED_BACK,
  RUN,
  STARTED_RUN,
} from "./parts";

const crash = (error: string): Reply => ({ status: 500, body: crashBody(error) });
const html = (status: number, title: string): Reply => ({
  status,
  headers: { "content-type": "text/html" },
  body: `<!doctype html><html><head><title>${title}</title></head><body>${title}</body></html>`,
});

const IAM_TIMEOUT: Reply = {
  status: 408,
  body: {
    "IAM URL": "https://auth-api.invalid/api/v1/auth/user",
    idpResponse: { prefix: { status_text: "Request Time-out", statuscode: "408 Request Time-out" } },
  },
};
const UNAUTHORISED: Reply = { status: 401, body: unauthorisedBody("local") };

const CHILD_CREATES = ["create_user", "create_database"];
const OTHER_CHANGES = ["delete_user", "create_database", "delete_database", "create_sub_user", "delete_sub_user"];
const INSTANCE_CHANGES = ["create", "modify", "suspend", "resume", "delete", "reconcile", "restart", "create_backup"];
const overlapping = { ...always, when: given(({ overlaps }) => overlaps) };

/** Stands for the three or four minutes that the real failure takes. */
const SLOWLY = { delayMs: 1000 };

/** What the real service has been seen to do. */
export const incidents: FaultRow[] = [
  {
    id: "M1",
    aliases: ["ERR-PG-08"],
    description: "The lock outlasts an operation's reported success: `run` answers 422 while the instance looks idle.",
    lag: { lockTailMs: 1000 },
    outcome: [LOCKED_ONCE],
  },
  {
    id: "M2",
    description: "`run` answers 500 twice, and the jobs run all the same.",
    intercept: ["RESPONSEHEADER", "EXECUTABLE"].map((key) => ({
      ...STARTED_RUN,
      reply: crash(`key [${key}] doesn't exist`),
    })),
  },
  {
    id: "M3",
    description: "One `run` answers 504 after starting its job, and any second `run` answers 500 and runs it again.",
    intercept: [{ ...STARTED_RUN, reply: html(504, "504 Gateway Time-out") }],
    dialect: { nubes: { secondRun: "runs-again" } },
  },
  {
    id: "M4",
    aliases: ["ERR-PG-07"],
    description: "IAM times out: 408 on every call for a second, and later on two polls and a `run`.",
    intercept: [
      { api, forMs: 1000, reply: IAM_TIMEOUT },
      { ...READ_OPERATION, when: ({ facts }) => facts.submitted === true, times: 2, reply: IAM_TIMEOUT },
      { ...RUN, reply: IAM_TIMEOUT },
    ],
  },
  {
    id: "M5",
    description: "The gateway answers 401 to a valid token, on two reads and one write.",
    intercept: [
      { api, method: "GET", times: 2, reply: UNAUTHORISED },
      { api, method: "POST", reply: UNAUTHORISED },
    ],
  },
  {
    id: "M6",
    description: "Creating a user or database is refused once with 424, then fails once with the orchestrator's 404.",
    intercept: [
      {
        ...RUN,
        when: ({ facts }) => CHILD_CREATES.includes(String(facts.operation)),
        reply: { status: 424, body: refusalBody(424, "missing dependency") },
      },
    ],
    outcome: [fails(CHILD_CREATES, "orchestrator communication error:404 not found")],
  },
  {
    id: "M7",
    aliases: ["ERR-PG-03"],
    description: "An operation that overlaps another is accepted and then fails. So does one lone `create_user`.",
    dialect: { nubes: { sideBySide: true } },
    outcome: [
      { ...fails("create_user", NO_SECRET), ...overlapping },
      { ...fails([...OTHER_CHANGES, ...INSTANCE_CHANGES], "key doesn't exist"), ...overlapping },
      fails("create_user", "key doesn't exist"),
    ],
  },
  {
    id: "M8",
    description: "A user's name with an underscore is accepted, and fails slowly for want of a secret.",
    dialect: { nubes: { underscoresAccepted: true } },
    outcome: [
      { ...fails("create_user", NO_SECRET), ...always, ...SLOWLY, when: given(({ target }) => target.includes("_")) },
    ],
  },
  {
    id: "M9",
    aliases: ["ERR-PG-05"],
    description: "One `create_user` fails and leaves a ghost: a duplicate that nothing lists and nothing cures.",
    outcome: [GHOST_USER],
  },
  {
    id: "M10",
    description: "One user and one database are created by operations that report failure.",
    outcome: CHILD_CREATES.map((operation) => ({ ...fails(operation, "Job finished with FAILURE"), effect: true })),
  },
  {
    id: "M11",
    aliases: ["ERR-PG-01"],
    description: "The flat catalogue, where any `jsonParameters` on create is refused as an invalid JSON string.",
    dialect: { nubes: { catalogue: "flat" } },
    intercept: [
      {
        ...POST_VALUE,
        ...always,
        when: ({ facts }) => facts.operation === "create" && facts.code === "jsonParameters",
        reply: { status: 400, body: refusalBody(400, "Invalid JSON String") },
      },
    ],
  },
  {
    id: "M12",
    aliases: ["ERR-PG-02"],
    description: "The instance's own `state.vault` changes with every user, as the secret always does.",
    dialect: { nubes: { vaultVersionShown: true } },
  },
  {
    id: "M13",
    description: "Asking a draft for its `cfsParams` answers 500.",
    intercept: [
      {
        ...READ_OPERATION,
        ...always,
        when: ({ query }) => query.get("fields")?.includes("cfsParams") ?? false,
        reply: crash("Error in getResourceRealmConfig"),
      },
    ],
  },
  {
    id: "M14",
    description: "The `run` of a delete points to a follow-up operation, which fails because the instance is gone.",
    dialect: { nubes: { deleteFollowUp: true } },
  },
  {
    id: "M15",
    description: "Listing an instance's operations answers 500.",
    intercept: [
      {
        api,
        method: "GET",
        path: /^\/instanceOperations$/,
        ...always,
        reply: crash("ERROR: operator does not exist: uuid = character varying"),
      },
    ],
  },
  {
    id: "M16",
    description: "An instance looks busy for as long as it has an unrun draft, though nothing is refused.",
    dialect: { nubes: { draftKeepsBusy: true } },
  },
  {
    id: "ERR-PG-04",
    description: "Every user with the role `app_user` fails slowly for want of a secret.",
    outcome: [
      {
        ...fails("create_user", NO_SECRET),
        ...always,
        ...SLOWLY,
        when: given(({ values }) => values.role === "app_user"),
      },
    ],
  },
  {
    id: "ERR-PG-06",
    description: "An instance's second user fails once, slowly, for want of a secret.",
    outcome: [{ ...fails("create_user", NO_SECRET), ...SLOWLY, when: given(({ users }) => users > 0) }],
  },
  {
    id: "pg-delete-rolls-back",
    description: "One `delete_user` rolls back and leaves a ghost.",
    outcome: [{ ...fails("delete_user", ROLLED_BACK), effect: "partial" }],
  },
  {
    id: "vault-users-missing",
    description: "A password reaches the vault well after `create_user` has succeeded.",
    lag: { vaultLagMs: 1500 },
    intercept: [
      { api, path: /\/vault\/users$/, reply: { status: 404, body: refusalBody(404, "Secret 'users' not found") } },
    ],
  },
  {
    id: "nubes-ui-host",
    description: "The endpoint is the web console: every path answers an HTML 404.",
    intercept: [{ api, ...always, reply: html(404, "Страница не найдена") }],
  },
  {
    id: "modify-only-required",
    description: "Always in force: a VM's `vIPConfigure` is flagged required, though only `modify` takes it.",
    intercept: [{ ...RUN, when: ({ facts }) => facts.operation === "modify" }],
  },
  {
    id: "vm-ssh-after-destroy",
    description: "Always in force: a suspended VM offers nothing but `resume`, which brings the same one back.",
    intercept: [{ ...RUN, when: ({ facts }) => facts.operation === "resume" }],
  },
];
