import type { FaultRow, Intercept } from "../../faults/types";
import { ingressPage, pageNotFound, unreachable } from "../replies";
import { addressOf, always, api, CALL, CREATE, firstCall, MANAGEMENT, row, UPLOAD } from "./rules";

export const jobsAndCalls: FaultRow[] = [
  {
    id: "job-stuck-running",
    description: "The first job runs to its end but stays Running",
    outcome: [{ api, operation: "job", verdict: "stuck", effect: true }],
  },
  {
    id: "job-logs-lost",
    aliases: ["job-log-hint-stale"],
    description: "A job's message is a fallback text, with a kubectl hint that finds nothing",
    dialect: { sless: { keepsJobOutput: false } },
  },
  {
    id: "invoke-30s-timeout",
    description: "The proxy cuts the first call, and any that takes over a second (standing for 30 s), with 502",
    dialect: { sless: { callLimit: { ms: 1000, by: "proxy", kinds: ["function", "service"] } } },
    intercept: [firstCall((request) => unreachable(addressOf(request), "context deadline exceeded"), true)],
  },
  {
    id: "ingress-504",
    description: "The ingress cuts the first call, and any that takes over a second (standing for 60 s), in HTML",
    dialect: { sless: { callLimit: { ms: 1000, by: "ingress", kinds: ["function", "service"] } } },
    intercept: [firstCall(ingressPage(504, "Gateway Time-out"), true)],
  },
  row("old-proxy-502", "An absent name gives 502 `no such host` instead of 404", { absentName: "502" }),
  row("connection-refused", "A route without pods says `connection refused` instead of `operation not permitted`", {
    noPodsError: "connection refused",
  }),
];

export const validation: FaultRow[] = [
  {
    id: "memory-silently-reset",
    aliases: ["memory-not-positive"],
    description: "memory_mb is not checked, and anything above 1024 comes back as 128",
    dialect: { sless: { memoryResetAbove: 1024 } },
  },
  row("entrypoint-empty", "An empty entrypoint is accepted", { checksEntrypoint: false }),
  row("trigger-type-wrong-error", "An unknown trigger type is reported as a missing field", {
    checksTriggerType: false,
  }),
  row("trigger-missing-function", "A trigger for a missing function is refused as if a field were missing", {
    checksTriggerFunction: true,
  }),
  {
    id: "create-bad-runtime-500",
    aliases: ["update-bad-runtime-500"],
    description: "An unknown runtime gives 500 instead of 400",
    dialect: { sless: { invalidSpecStatus: 500 } },
  },
];

const lostReply = (method: string, path: RegExp): Intercept => ({ api, method, path, afterEffect: true, drop: true });

export const transport: FaultRow[] = [
  {
    id: "operator-restart-503",
    description: "Everything gets 503 for a second; then the first create takes effect but is answered 502",
    intercept: [
      { api, forMs: 1000, reply: ingressPage(503, "Service Temporarily Unavailable") },
      { api, method: "POST", path: CREATE, afterEffect: true, reply: ingressPage(502, "Bad Gateway") },
    ],
  },
  {
    id: "dropped-reply",
    description: "The first create of each kind, upload, PUT and DELETE take effect, but their replies are lost",
    intercept: [
      ...["functions", "services", "triggers", "jobs"].map((kinds) => lostReply("POST", RegExp(`^/v1/.*/${kinds}$`))),
      lostReply("POST", UPLOAD),
      lostReply("PUT", MANAGEMENT),
      lostReply("DELETE", MANAGEMENT),
    ],
  },
  {
    id: "html-404",
    description: "Every request gets the ingress's HTML 404, as from a wrong host",
    intercept: [{ api, times: always, reply: ingressPage(404, "Not Found") }],
  },
  {
    id: "console-source-404",
    description: "Services have no source route",
    intercept: [
      { api, method: "GET", path: /^\/v1\/.*\/services\/[^/]+\/source$/, times: always, reply: pageNotFound },
    ],
  },
  row("list-bare-array", "A list is a bare array, and null when it is empty", { lists: "null-when-empty" }),
];

/** The platform always does these. Each row only notes the first request that shows it. */
export const byDesign: FaultRow[] = [
  {
    id: "schedule-empty-string",
    description: 'An HTTP trigger has the schedule "" (always so)',
    intercept: [{ api, path: /^\/v1\/.*\/triggers\b/ }],
  },
  {
    id: "job-missing-function",
    description: "A job for a missing function is accepted, and waits (always so)",
    intercept: [{ api, method: "POST", path: /^\/v1\/.*\/jobs$/ }],
  },
  {
    id: "upload-get-404",
    description: "GET on the upload route gives the router's 404, not 405 (always so)",
    intercept: [{ api, method: "GET", path: UPLOAD }],
  },
  {
    id: "invoke-any-method",
    description: "Every method reaches the function (always so)",
    intercept: [{ api, method: ["HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"], path: CALL }],
  },
  {
    id: "delete-204-not-200",
    description: "DELETE gives 204 with no body (always so)",
    intercept: [{ api, method: "DELETE", path: MANAGEMENT }],
  },
];
