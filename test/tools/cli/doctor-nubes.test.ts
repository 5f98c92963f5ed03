import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { type FaultRow, type LocalCloud, startLocalCloud } from "../../../src/tools/local-cloud";
import { variants } from "../../../src/tools/local-cloud/nubes/faults/variants";
import { mayNotHappen } from "../../support/fault-harness";
import { RawNubes, VM } from "../../support/raw-nubes";
import { details, differences, doctor, line } from "./doctor-support";

/** The line that catches each. The client tolerates them all. */
const SEEN: Record<string, string> = {
  "vault-in-value": "N14",
  "vault-in-secret": "N14",
  "vault-in-password": "N14",
  "vault-in-token": "N14",
  "vault-nested": "N14",
  "vault-in-data": "N14",
  "vault-in-record": "N14",
  "vault-in-lone-key": "N14",
  "vault-as-json-string": "N14",
  "lists-as-arrays": "N12",
  "lists-without-details": "N12",
  "lists-absent": "N12",
  "admin-password-in-out": "N13",
  "host-in-internal-connect": "N11",
  "host-nested": "N11",
  "host-cut-off": "N11",
  "flat-catalogue": "N6",
  "no-value-lists": "N7",
  "params-as-strings": "N10",
  "small-pages": "N3",
  "descr-not-returned": "N8",
  "services-not-exposed": "N4",
  "browser-agent-required": "N1",
  "rate-limited": "N2",
  M5: "N2",
};
/** These show only in an account with the right past, and have tests of their own below. */
const SEEN_AT_TIMES = ["transitional-status", "deleted-names-free"];
const ASSUMES_NOTHING = ["password-symbols"];
const TAKES_A_WRITE = [
  ...["names-lower-cased", "repeated-param-adds-row", "second-draft-409", "refused-draft-unusable", "lock-never-ends"],
  ...["late-verdict", "not-submitted", "create-fails", "delete-rolls-back-whole"],
  ...["other-cluster", "row-rights", "partial-forms"],
  ...["M9-reconcile-cures", "M10-false-success", "M11-in-error-log"],
  ...["dropped-instance-reply", "dropped-draft-reply", "dropped-param-reply", "dropped-run-reply"],
];

let cloud: LocalCloud;
let raw: RawNubes;
let secrets: string[];

beforeAll(async () => {
  cloud = await startLocalCloud();
  raw = new RawNubes(cloud.env);
  const { nubes } = cloud.control;
  const { uid } = await nubes.seed({ name: "shop", users: { app: "ddl_user" }, databases: { shop: "app" } });
  await raw.createVm("builder");
  await raw.shell(VM, "spare");
  secrets = [await raw.password(uid, "app"), new URL(nubes.adminUrl(uid)).password, cloud.env.NUBES_TOKEN];
});
afterEach(() => cloud.control.clearFaults());
afterAll(() => cloud.stop());

/** Every run has --write, and must still only read, and show no secret. */
async function examineWith(faults: (string | FaultRow)[], config: Record<string, string> = {}) {
  cloud.control.inject(...faults);
  const start = cloud.requests.length;
  const report = await doctor(cloud, "NUBES", { write: true, config });
  expect(new Set(cloud.requests.slice(start).map(({ method }) => method))).toEqual(new Set(["GET"]));
  for (const secret of secrets) expect(JSON.stringify(report)).not.toContain(secret);
  return report;
}

test("each variant of the local cloud has a case, or is known to take a write", () => {
  const covered = [...Object.keys(SEEN), ...SEEN_AT_TIMES, ...TAKES_A_WRITE, ...ASSUMES_NOTHING];
  expect(covered).toEqual(expect.arrayContaining(variants.map(({ id }) => id)));
});

test("on a healthy cloud all that can be checked holds", async () => {
  const report = await examineWith([], { "nubes:realm": cloud.env.NUBES_REALM });
  const others = report.findings.filter(({ section, status }) => section === "nubes" && status !== "holds");
  expect(
    others.map(({ id }) => id),
    details(report),
  ).toEqual(["N16", "N17-N25"]);
  expect([report.ok, differences(report), line(report, "realm").status]).toEqual([true, {}, "holds"]);
});

test.for(Object.entries(SEEN))("%s is caught by %s, and is no failure", async ([fault, id]) => {
  // The second rule of each strikes writes, which doctor does not send.
  for (const refusal of ["M5", "rate-limited"]) mayNotHappen(refusal, "intercept[1]");
  const report = await examineWith([fault]);
  expect([differences(report), report.ok], details(report)).toEqual([{ [id]: "tolerated" }, true]);
});

test("a filter that wants a Referer is fixed by the setting that the report names", async () => {
  const reply = { status: 403, body: "<title>DDoS-Guard</title>" };
  const when = ({ headers }) => !headers.has("referer");
  const before = await examineWith([{ id: "referer", intercept: [{ api: "nubes", times: Infinity, when, reply }] }]);
  const [{ setting, value }] = line(before, "N1").fixes!;
  expect([setting, before.ok]).toEqual(["nubes:referer", false]);

  const after = await examineWith([], { [setting]: value! });
  expect([line(after, "N1").status, after.ok]).toEqual(["holds", true]);
});

test("a realm that is not on offer is reported with those that are", async () => {
  const report = await examineWith([], { "nubes:realm": "elsewhere" });
  expect(line(report, "realm")).toMatchObject({ fails: true, detail: expect.stringContaining(cloud.env.NUBES_REALM) });
});

test("a vault in an unknown shape fails, and is not quoted", async () => {
  const reply = { status: 200, body: [{ login: "app", pass: secrets[0] }] };
  const report = await examineWith([{ id: "vault", intercept: [{ api: "nubes", path: /\/vault\//, reply }] }]);
  expect(differences(report)).toEqual({ N14: "none" });
});

test("the web console's address is told from the API's", async () => {
  const report = await examineWith(["nubes-ui-host"]);
  expect(line(report, "nubes-api")).toMatchObject({ fails: true, detail: expect.stringContaining("not the API") });
});

test("an account with no instance leaves those lines unchecked, and says why", async () => {
  const variables = { NUBES_TOKEN: cloud.control.issueToken({ sub: "newcomer" }) };
  const report = await doctor(cloud, "NUBES", { variables });
  expect([report.ok, line(report, "N6").status]).toEqual([true, "holds"]);
  expect(line(report, "N14")).toMatchObject({ status: "not checked", detail: expect.stringContaining("no instance") });
});

test("a deleted instance's name in use again, and a busy instance's own status, are caught", async () => {
  await using other = await startLocalCloud({ faults: SEEN_AT_TIMES });
  const account = new RawNubes(other.env);
  await account.run(await account.createVm("twice"), "delete");
  const uid = await account.createVm("twice");
  const slow = { api: "nubes", operation: "suspend", verdict: "succeeded", effect: true, delayMs: 600_000 } as const;
  other.control.inject({ id: "slow", outcome: [slow] });
  await account.submitUnlocked(await account.draft(uid, "suspend"));

  expect(differences(await doctor(other, "NUBES"))).toEqual({ N9: "tolerated", N16: "tolerated" });
});
