import type { FaultRow, Intercept, Reply, SeenRequest } from "../faults/types";
import { assumptionFaults } from "./assumptions";
import { ingressPage, jsonError, noPods, pageNotFound, unreachable } from "./errors";
import type { Address } from "./objects";

const api = "sless";
const always = Infinity;

const MANAGEMENT = /^\/v1\//;
const CREATE = /^\/v1\/namespaces\/[^/]+\/[^/]+$/;
const UPLOAD = /^\/v1\/.*\/upload$/;
const CALL = /^\/fn\//;

const addressOf = ({ facts }: SeenRequest): Address => facts as unknown as Address;
const conflict = ({ path }: SeenRequest): Reply =>
  jsonError(409, `${path.split("/").at(-1)?.slice(0, -1)} already exists`);

/** The first call that reaches running pods, so that a fault of timing also bites a slow client. */
const firstCall = (reply: Intercept["reply"], afterEffect = false): Intercept => ({
  api,
  path: CALL,
  when: ({ facts }) => facts.serving === true,
  afterEffect,
  reply,
});

/** The first create of a name that was deleted, however long ago. */
const firstRecreate: Intercept = {
  api,
  method: "POST",
  path: CREATE,
  when: ({ facts }) => facts.everExisted === true && !facts.exists,
  reply: conflict,
};

const raced = jsonError(
  500,
  "update function: Operation cannot be fulfilled on functions.sless.kube5s.ru: the object has been modified; " +
    "please apply your changes to the latest version and try again",
);

const lifecycle: FaultRow[] = [
  {
    id: "route-outlives-destroy",
    description: "Deletes leave the route behind: the URL answers 200 while there are pods, then 502 for ever",
    dialect: { sless: { removesRoutes: false } },
  },
  {
    id: "route-lingers",
    description: "A route is removed a second after its trigger or service has gone",
    lag: { routeLagMs: 1000 },
  },
  {
    id: "route-not-restored",
    description: "A function that is deleted and created again has no route until its trigger is created again too",
    dialect: { sless: { restoresRoutes: false } },
  },
  {
    id: "replace-409-terminating",
    description: "Finalizers take a second, and a create that meets one gets 409 at once",
    lag: { finalizerMs: 1000 },
    dialect: { sless: { createHoldMs: 0 } },
    intercept: [firstRecreate],
  },
  {
    id: "stale-cache-409",
    description: "Reads lag, and a create gets 409 for an object that is not there",
    lag: { cacheLagMs: 500 },
    dialect: { sless: { conflictsFromCache: true } },
    intercept: [firstRecreate, { ...firstRecreate, when: ({ facts }) => facts.everExisted === false }],
  },
  {
    id: "cache-lag",
    description: "Reads are half a second behind writes, so a new object gives 404 at first",
    lag: { cacheLagMs: 500 },
  },
  {
    id: "orphan-after-failed-apply",
    description: "The first upload fails with a plain 500, leaving an object that a second create collides with",
    intercept: [{ api, method: "POST", path: UPLOAD, reply: jsonError(500, "store code: access denied") }],
  },
  {
    id: "ready-before-pod",
    description: "Calls get 502 for a second after Ready",
    lag: { podStartMs: 1000 },
    intercept: [firstCall((request) => noPods(addressOf(request), "operation not permitted"))],
  },
  {
    id: "no-self-healing",
    aliases: ["pull-secret-not-copied"],
    description: "The first workload is Ready but never gets pods: 502 until it is changed",
    outcome: [{ api, operation: "pod-start", verdict: "stuck", effect: false }],
  },
  {
    id: "stale-service-blocks-proxy",
    description: "The first route is a leftover that selects no pods: 502 until it is removed",
    outcome: [{ api, operation: "route", verdict: "succeeded", effect: false }],
  },
  {
    id: "delete-missing-204",
    description: "DELETE of a missing object gives 204",
    dialect: { sless: { deleteMissingStatus: 204 } },
  },
];

const builds: FaultRow[] = [
  {
    id: "build-loop",
    description: "The previous build's phase shows for a second after an upload",
    lag: { reconcileMs: 1000 },
  },
  {
    id: "upload-conflict-500",
    description: "The first two uploads and the first PUT get 500 `the object has been modified`",
    intercept: [
      { api, method: "POST", path: UPLOAD, times: 2, reply: raced },
      { api, method: "PUT", path: MANAGEMENT, reply: raced },
    ],
  },
  {
    id: "image-ref-inconsistent",
    description: "Every build gives another image_ref",
    dialect: { sless: { imageRefs: "per-build" } },
  },
  {
    id: "phase-inconsistent",
    description: "The first build ends Failed, then the operator builds again by itself and it becomes Ready",
    outcome: [{ api, operation: "build", verdict: "failed", effect: true, message: "the build pod was evicted" }],
  },
  {
    id: "stale-code-after-rebuild",
    description: "Old pods answer for over a second after a rebuild or an update",
    outcome: [
      {
        api,
        operation: "pod-start",
        when: ({ replaces }) => replaces === true,
        times: always,
        verdict: "succeeded",
        effect: true,
        delayMs: 1200,
      },
    ],
  },
  {
    id: "latest-tag-no-rollout",
    description: "A rebuild restarts no pods, so the old code keeps answering",
    dialect: { sless: { rollsAfterBuild: false } },
  },
  {
    id: "registry-504",
    description: "The first build fails with a 504 from the registry",
    outcome: [
      {
        api,
        operation: "build",
        verdict: "failed",
        effect: false,
        message: "error pushing image: PUT https://registry.invalid/v2/: unexpected status code 504 Gateway Timeout",
      },
    ],
  },
  {
    id: "kaniko-s3-scheme",
    description: "Every build fails to fetch its code from S3",
    outcome: [
      {
        api,
        operation: "build",
        times: always,
        verdict: "failed",
        effect: false,
        message: 'error resolving source context: unsupported protocol scheme ""',
      },
    ],
  },
  {
    id: "entrypoint-hardcoded",
    description: "Pods ignore the entrypoint and load handler.handle",
    dialect: { sless: { entrypointReaches: [] } },
  },
  {
    id: "service-entrypoint-ignored",
    description: "The pods of services ignore the entrypoint",
    dialect: { sless: { entrypointReaches: ["function"] } },
  },
];

const jobsAndCalls: FaultRow[] = [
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
  {
    id: "old-proxy-502",
    description: "An absent name gives 502 `no such host` instead of 404",
    dialect: { sless: { absentName: "502" } },
  },
  {
    id: "connection-refused",
    description: "A route without pods says `connection refused` instead of `operation not permitted`",
    dialect: { sless: { noPodsError: "connection refused" } },
  },
];

const validation: FaultRow[] = [
  {
    id: "memory-silently-reset",
    aliases: ["memory-not-positive"],
    description: "memory_mb is not checked, and anything above 1024 comes back as 128",
    dialect: { sless: { memoryResetAbove: 1024 } },
  },
  {
    id: "entrypoint-empty",
    description: "An empty entrypoint is accepted",
    dialect: { sless: { checksEntrypoint: false } },
  },
  {
    id: "trigger-type-wrong-error",
    description: "An unknown trigger type is reported as a missing field",
    dialect: { sless: { checksTriggerType: false } },
  },
  {
    id: "trigger-missing-function",
    description: "A trigger for a missing function is refused as if a field were missing",
    dialect: { sless: { checksTriggerFunction: true } },
  },
  {
    id: "create-bad-runtime-500",
    aliases: ["update-bad-runtime-500"],
    description: "An unknown runtime gives 500 instead of 400",
    dialect: { sless: { invalidSpecStatus: 500 } },
  },
];

const lostReply = (method: string, path: RegExp): Intercept => ({ api, method, path, afterEffect: true, drop: true });

const transport: FaultRow[] = [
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
  {
    id: "list-bare-array",
    description: "A list is a bare array, and null when it is empty",
    dialect: { sless: { lists: "null-when-empty" } },
  },
];

/** The platform always does these. Each row only notes the first request that shows it. */
const byDesign: FaultRow[] = [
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
    intercept: [{ api, path: UPLOAD }],
  },
  {
    id: "invoke-any-method",
    description: "Every method reaches the function (always so)",
    intercept: [{ api, path: CALL }],
  },
  {
    id: "delete-204-not-200",
    description: "DELETE gives 204 with no body (always so)",
    intercept: [{ api, method: "DELETE", path: MANAGEMENT }],
  },
];

export const slessFaults: FaultRow[] = [
  ...lifecycle,
  ...builds,
  ...jobsAndCalls,
  ...validation,
  ...transport,
  ...byDesign,
  ...assumptionFaults,
];
