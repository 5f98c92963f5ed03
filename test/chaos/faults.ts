import type { FaultRow } from "../../src/tools/local-cloud";
import { ingressPage } from "../../src/tools/local-cloud/sless/replies";
import type { Dice } from "./dice";

/** A correct client gets through these without an error. */
const PASSING = [
  ...["M1", "M2", "M3", "M4", "M5", "M6", "M7", "M10", "M10-false-success", "M12", "M13", "M14", "M15", "M16"],
  ...["ERR-PG-06", "vault-users-missing", "rate-limited", "late-verdict", "not-submitted", "refused-draft-unusable"],
  ...["second-draft-409", "repeated-param-adds-row", "transitional-status", "small-pages"],
  ...["dropped-instance-reply", "dropped-draft-reply", "dropped-param-reply", "dropped-run-reply"],
  ...["route-lingers", "replace-409-terminating", "stale-cache-409", "cache-lag", "ready-before-pod", "build-loop"],
  ...["upload-conflict-500", "image-ref-inconsistent", "stale-code-after-rebuild", "delete-missing-204"],
  ...["job-logs-lost", "old-proxy-502", "operator-restart-503", "dropped-reply", "route-not-restored", "A21"],
];

/** Each of these may fail one command with this message. It is then run again. */
const FAILING: Record<string, RegExp> = {
  "create-fails": /create on instance "[^"]*" failed/,
  "delete-rolls-back-whole": /delete_user on instance "[^"]*" failed/,
  "registry-504": /outage of the image registry/,
  "orphan-after-failed-apply": /store code: access denied/,
};

export const idOf = (fault: string | FaultRow) => (typeof fault === "string" ? fault : fault.id);

export const excusesFor = (ids: string[]): RegExp[] =>
  ids.flatMap((id) => (id === "gateway-404" ? /no Route matched/ : (FAILING[id] ?? [])));

/** Any request may take effect and lose its reply. */
const LOST_REPLIES: FaultRow = {
  id: "lost-replies",
  intercept: (["sless", "nubes"] as const).map((api) => ({ api, probability: 0.04, afterEffect: true, drop: true })),
};

/** A gateway may give up on a request before or after it has taken effect. */
const GATEWAY_ERRORS: FaultRow = {
  id: "gateway-errors",
  intercept: (["sless", "nubes"] as const).flatMap((api) => [
    { api, probability: 0.02, reply: ingressPage(503, "Service Temporarily Unavailable") },
    { api, probability: 0.01, afterEffect: true, reply: ingressPage(502, "Bad Gateway") },
    { api, probability: 0.01, afterEffect: true, reply: ingressPage(504, "Gateway Time-out") },
  ]),
};

/** Once, a 404 that says nothing of the object. */
function gateway404(dice: Dice): FaultRow {
  const reply = { status: 404, body: { message: "no Route matched with those values" } };
  return { id: "gateway-404", intercept: [{ api: dice.pick(["sless", "nubes"]), skip: dice.between(0, 30), reply }] };
}

export function drawFaults(dice: Dice, hasLogin: boolean): (string | FaultRow)[] {
  // A login cannot be made or dropped on a platform that loses jobs' output.
  const possible = PASSING.filter((id) => !(hasLogin && id === "job-logs-lost"));
  const passing = Array.from({ length: dice.between(1, 4) }, () => dice.pick(possible));
  return [
    ...new Set(passing),
    ...(dice.chance(0.15) ? [dice.pick(Object.keys(FAILING))] : []),
    ...(dice.chance(0.5) ? [LOST_REPLIES] : []),
    ...(dice.chance(0.4) ? [GATEWAY_ERRORS] : []),
    ...(dice.chance(0.2) ? [gateway404(dice)] : []),
  ];
}

/** A row that changes nothing, and calls back as each write with this token arrives. */
export function onWrite(token: string, seen: (path: string, body: string) => void): FaultRow {
  const when = ({ headers, path, body }) => (headers.get("authorization")?.endsWith(token) && seen(path, body), false);
  return {
    id: `writes of ${token.slice(-8)}`,
    intercept: (["sless", "nubes"] as const).map((api) => ({ api, method: ["POST", "PUT", "DELETE"], when })),
  };
}

const NUBES_WORK = ["create", "modify", "suspend", "resume", "delete"].concat(
  ["user", "database"].flatMap((noun) => [`create_${noun}`, `delete_${noun}`]),
);

/** Real work takes minutes, so a recovery finds it still under way. Here only what starts at the kill is slow. */
export function slowWork(when: () => boolean): FaultRow {
  const slowly = { when, times: Infinity, verdict: "succeeded", effect: true, delayMs: 25_000 } as const;
  return {
    id: "slow-work",
    outcome: [
      { api: "nubes", operation: NUBES_WORK, ...slowly },
      { api: "sless", operation: ["build", "job"], ...slowly },
    ],
  };
}
