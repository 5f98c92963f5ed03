import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { knownFaults } from "../../src/local/faults/catalogue";

/** A row of faults.test.ts, under this id or an alias. */
const FAULT = "fault";
/** A file below test/, and words in the name of its test. */
type Test = [file: string, words: string];
const needsNone = (because: string) => ({ because });
const operatorsBuild = needsNone("It was in the operator's own build, which this package has no part in.");
const preview = (words: string): Test => ["providers/preview.unit.test.ts", words];
const installer = (file: string, id: string): Test => [`platform/${file}.test.ts`, id];

/** Every incident in the platform's log, and what guards against it. */
const INCIDENTS: Record<string, (typeof FAULT | Test)[] | { because: string }> = {
  "ERR-PG-01": [FAULT],
  "ERR-PG-02": [FAULT],
  "ERR-PG-03": [FAULT, ["providers/nubes/members.test.ts", "operations take turns"]],
  "ERR-PG-04": [FAULT],
  "ERR-PG-05": [FAULT],
  "ERR-PG-06": [FAULT],
  "ERR-PG-07": [FAULT],
  "ERR-PG-08": [FAULT],
  "pg-delete-rolls-back": [FAULT],
  "vault-users-missing": [FAULT],
  "nubes-ui-host": [FAULT, preview("nubes-ui-host")],
  "mixed-environments": [preview("mixed-environments")],
  "modify-only-required": [FAULT],
  "vm-ssh-after-destroy": [FAULT],
  "route-outlives-destroy": [FAULT, ["e2e/examples.test.ts", "never 502"]],
  "replace-409-terminating": [FAULT, ["e2e/replacement.test.ts", "22 services"]],
  "stale-cache-409": [FAULT],
  "orphan-after-failed-apply": [FAULT],
  "ready-before-pod": [FAULT],
  "memory-update-ignored": [installer("arguments.unit", "memory-update-ignored")],
  "no-self-healing": [FAULT, installer("arguments.unit", "no-self-healing")],
  "delete-missing-204": [FAULT],
  "stale-service-blocks-proxy": [FAULT],
  "schedule-empty-string": [FAULT],
  "image-ref-inconsistent": [FAULT],
  "phase-inconsistent": [FAULT],
  "build-loop": [FAULT, ["providers/sless/workloads.test.ts", "never taken for this one"]],
  "upload-conflict-500": [FAULT],
  "archive-provider-unreachable": [["source/hash.unit.test.ts", "the archive unpacks to the folder"]],
  "stale-code-hash": [["source/hash.unit.test.ts", "each move the hash"]],
  "latest-tag-no-rollout": [FAULT, installer("arguments.unit", "latest-tag-no-rollout")],
  "stale-code-after-rebuild": [FAULT],
  "entrypoint-hardcoded": [FAULT, preview("main.handle")],
  "service-entrypoint-ignored": [FAULT, installer("arguments.unit", "service-entrypoint-ignored")],
  "kaniko-stale-base": needsNone("The base image is compiled into the operator."),
  "kaniko-s3-scheme": [FAULT, installer("arguments.unit", "kaniko-s3-scheme")],
  "registry-504": [FAULT, installer("arguments.unit", "registry-504")],
  "job-stuck-running": [FAULT],
  "job-logs-lost": [FAULT],
  "job-log-hint-stale": [FAULT],
  "job-failure-misdiagnosed": needsNone("It was a way of debugging, not a behaviour of the platform."),
  "invoke-30s-timeout": [FAULT, installer("arguments.unit", "invoke-30s-timeout")],
  "ingress-504": [FAULT, installer("arguments.unit", "ingress-504")],
  "memory-not-positive": [FAULT, preview("memoryMb: -10")],
  "memory-silently-reset": [FAULT],
  "entrypoint-empty": [FAULT],
  "trigger-type-wrong-error": [FAULT],
  "trigger-missing-function": [FAULT],
  "job-missing-function": [FAULT],
  "no-plan-validation": [preview("no-plan-validation")],
  "create-bad-runtime-500": [FAULT],
  "update-bad-runtime-500": [FAULT],
  "rbac-secrets-list": [installer("arguments.unit", "rbac-secrets-list")],
  "pull-secret-not-copied": [FAULT, installer("cluster", "pull-secret-not-copied")],
  "console-image-pull": [installer("cluster", "console-image-pull")],
  "console-source-404": [FAULT, installer("arguments.unit", "console-source-404")],
  "migrations-missing": [installer("cluster", "migrations-missing")],
  "docker-credstore": needsNone("It was a setting on one workstation."),
  "podlogoptions-compile": operatorsBuild,
  "controller-gen-panic": operatorsBuild,
  "go-version-mismatch": operatorsBuild,
  "gomod-indirect": operatorsBuild,
  "example-wrong-column": needsNone("It was a mistake in the code of one function."),
  "apply-from-wrong-machine": needsNone("It was a working practice. Having no default endpoint limits the harm."),
  "upload-get-404": [FAULT],
  "invoke-any-method": [FAULT],
  "list-bare-array": [FAULT],
  "delete-204-not-200": [FAULT],
  "operator-restart-503": [FAULT],
};

const faults = knownFaults.flatMap(({ id, aliases }) => [id, ...aliases]);
const guarded = Object.entries(INCIDENTS).flatMap(([id, guards]) => (Array.isArray(guards) ? [{ id, guards }] : []));

test.for(guarded)("$id has its tests", ({ id, guards }) => {
  expect(guards).not.toEqual([]);
  for (const guard of guards) {
    if (guard === FAULT) expect(faults).toContain(id);
    else expect(readFileSync(join(__dirname, "..", guard[0]), "utf8")).toContain(guard[1]);
  }
});

test("each of the misbehaviours M1 to M16 is a fault", () => {
  expect(faults).toEqual(expect.arrayContaining(Array.from({ length: 16 }, (_, index) => `M${index + 1}`)));
});
