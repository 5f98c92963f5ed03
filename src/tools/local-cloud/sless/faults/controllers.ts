import type { FaultRow, Intercept, Outcome, Reply, SeenRequest } from "../../faults/types";
import { jsonError, noPods } from "../replies";
import { addressOf, always, api, CREATE, firstCall, MANAGEMENT, row, UPLOAD } from "./rules";

const conflict = ({ path }: SeenRequest): Reply =>
  jsonError(409, `${path.split("/").at(-1)?.slice(0, -1)} already exists`);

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

export const lifecycle: FaultRow[] = [
  row(
    "route-outlives-destroy",
    "Deletes leave the route behind: the URL answers 200 while there are pods, then 502 for ever",
    { removesRoutes: false },
  ),
  {
    id: "route-lingers",
    description: "A route is removed a second after its trigger or service has gone",
    lag: { routeLagMs: 1000 },
  },
  row(
    "route-not-restored",
    "A function that is deleted and created again has no route until its trigger is created again too",
    { restoresRoutes: false },
  ),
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
  row("delete-missing-204", "DELETE of a missing object gives 204", { deleteMissingStatus: 204 }),
];

const buildFails: Outcome = { api, operation: "build", verdict: "failed", effect: false };

export const builds: FaultRow[] = [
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
  row("image-ref-inconsistent", "Every build gives another image_ref", { imageRefs: "per-build" }),
  {
    id: "phase-inconsistent",
    description: "The first build ends Failed, then the operator builds again by itself and it becomes Ready",
    outcome: [{ ...buildFails, effect: true, message: "the build pod was evicted" }],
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
  row("latest-tag-no-rollout", "A rebuild restarts no pods, so the old code keeps answering", {
    rollsAfterBuild: false,
  }),
  {
    id: "registry-504",
    description: "The first build fails with a 504 from the registry",
    outcome: [
      {
        ...buildFails,
        message: "error pushing image: PUT https://registry.invalid/v2/: unexpected status code 504 Gateway Timeout",
      },
    ],
  },
  {
    id: "kaniko-s3-scheme",
    description: "Every build fails to fetch its code from S3",
    outcome: [
      { ...buildFails, times: always, message: 'error resolving source context: unsupported protocol scheme ""' },
    ],
  },
  row("entrypoint-hardcoded", "Pods ignore the entrypoint and load handler.handle", { entrypointReaches: [] }),
  row("service-entrypoint-ignored", "The pods of services ignore the entrypoint", { entrypointReaches: ["function"] }),
];
