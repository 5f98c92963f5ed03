import type { FaultRow } from "../../faults/types";
import { pageNotFound } from "../replies";
import { CALL, row } from "./rules";

/** With no build time to compare, a client can only tell a new build by seeing it run. */
const visibleBuilds = { lag: { buildMs: 1500 } };

/** Servers on which one of the client's guesses is wrong. Each is named after the assumption that it breaks. */
export const assumptionFaults: FaultRow[] = [
  row("A1", "/v1 answers without a token", { guarded: [] }),
  row("A1-fn", "/fn/ asks for the token", { guarded: ["/v1", "/fn"] }),
  row("A3", "The tenant namespace is derived in another way", { namespaceOffset: 48 }),
  row("A4", "An unknown namespace gives 500 instead of 404", { unknownNamespaceStatus: 500 }),
  row("A6", "A function has a URL without a trigger", { publishesFunctions: true }),
  row("A7", "A schedule has six fields", { cronFields: 6 }),
  row("A8", "A job's event is `event`, and `event_json` is ignored", { eventField: "event" }),
  row("A8-phase", "A job that succeeded is Completed", { succeededPhase: "Completed" }),
  row("A9", "Jobs are at /functionjobs", { jobsPath: "functionjobs" }),
  row("A9-status", "Creates and deletes answer 200", { successStatuses: "200" }),
  row("A9-items", "Lists are wrapped in `items`", { lists: "items" }),
  {
    id: "A9-put",
    description: "Functions have no PUT",
    intercept: [
      { api: "sless", method: "PUT", path: /^\/v1\/.*\/functions\/[^/]+$/, times: Infinity, reply: pageNotFound },
    ],
  },
  row("A10-path", "Code is uploaded to /code instead of /upload", { uploadPath: "code" }),
  row("A10-part", "The upload's part is `file` instead of `code`", { uploadPart: "file" }),
  row("A12", "An unknown route gives a JSON 404, like a missing object", { unknownRoute: "json" }),
  row("A12-plain", "A missing object gives a plain-text 404, like an unknown route", { missingObject: "text" }),
  {
    id: "A13",
    description: "/version and /v1/version report the operator's version",
    intercept: [
      {
        api: "sless",
        method: "GET",
        path: /^(\/v1)?\/version$/,
        times: Infinity,
        reply: { status: 200, body: { version: "v0.1.51" } },
      },
    ],
  },
  row("A14", "Names have at most 32 characters", { maxNameLength: 32 }),
  row("A15", "The runtimes are nodejs22, python3.11 and go1.23", { runtimes: ["nodejs22", "python3.11", "go1.23"] }),
  {
    id: "A15-event",
    description: "A handler's event is the request's JSON body (always so, but for `aws-event`)",
    intercept: [{ api: "sless", path: CALL }],
  },
  row("A16", "memory_mb and timeout_sec have no defaults", { defaults: false }),
  row("A17", "Variables are `env`, and `env_vars` is ignored", { envField: "env" }),
  row("A18", "The function reference is `function_name`, which no client guesses", { referenceField: "function_name" }),
  row("A18-snake", "The function reference is `function_ref`", { referenceField: "function_ref" }),
  row("A18-camel", "The function reference is `functionRef`", { referenceField: "functionRef" }),
  { ...row("A19", "Replies say imageRef, lastBuiltAt and s3Key", { statusFields: "camel" }), ...visibleBuilds },
  { ...row("A19-absent", "Replies have a phase and no other status", { statusFields: "none" }), ...visibleBuilds },
  row("A20", "PUT keeps the fields that it omits", { put: "merges" }),
  row("A20-rebuild", "PUT starts a build", { put: "rebuilds" }),
  {
    ...row("A21", "An object gives 404 from the moment of its DELETE, a second before it has gone", {
      showsTerminating: false,
    }),
    lag: { finalizerMs: 1000 },
  },
  row("A22", "The same zip gets the same key, and so starts no build", { s3Keys: "by-content" }),
  row("A23", "The ingress refuses uploads above 1 MiB", { uploadLimitMib: 1 }),
  row("A23-dependencies", "A build installs no dependencies", { installsDependencies: false }),
  row("A24", "The proxy drops the sub-path and the query", { passesSubPath: false }),
  row("A24-status", "The proxy answers 200, whatever the pod's status", { passesStatus: false }),
  row("A24-plain", "An absent name gives a plain-text 404", { absentName: "text-404" }),
  row("A25", "Calls to a service are cut after a second (standing for 30 s), whatever its timeout", {
    callLimit: { ms: 1000, by: "proxy", kinds: ["service"] },
  }),
  row(
    "A35",
    "As `aws-event`, but a repeated query key loses values, cookies are folded into one, and bodies are text",
    {
      event: "aws-text",
    },
  ),
  row("A36", "A variable reaches the pod as it is, with its `$$` and `$(NAME)`", { expandsVariables: false }),
  row("A38", "The proxy passes on Host and redirects, and carries WebSockets", { proxy: "transparent" }),
];
