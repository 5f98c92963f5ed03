import type { AddressInfo } from "node:net";
import { describe, expect, test } from "vitest";
import { type FaultRow, knownFaults, startLocalCloud } from "../../../src/tools/local-cloud";
import { mayNotHappen } from "../../support/fault-harness";
import { create, details, differences, doctor, held, line, startFollowingProxy } from "./doctor-support";

interface Case {
  /** Every line that differs, with its remedy. */
  finds: Record<string, string>;
  /** It shows without --write, even in an empty namespace. */
  readOnly?: true;
  /** It hides other faults. */
  alone?: true;
  /** The faults under which its line cannot be checked. */
  hiddenBy?: string[];
}

const CASES: Record<string, Case> = {
  A1: { finds: { A1: "tolerated" }, readOnly: true },
  "A1-fn": { finds: { A1: "none" }, alone: true },
  A3: { finds: { A3: "sless:namespace" }, readOnly: true },
  A4: { finds: { A4: "tolerated" }, readOnly: true },
  A6: { finds: { A6: "none" } },
  A7: { finds: { A7: "none" } },
  A8: { finds: { A8: "sless:eventField=event" } },
  "A8-phase": { finds: { A8: "tolerated" } },
  A9: { finds: { A9: "sless:jobsPath=functionjobs" }, readOnly: true },
  "A9-status": { finds: { A9: "tolerated" } },
  "A9-items": { finds: { A9: "tolerated" }, readOnly: true },
  "A9-put": { finds: { A9: "none" }, alone: true },
  "A10-path": { finds: { A10: "sless:uploadPath=code" } },
  "A10-part": { finds: { A10: "sless:uploadPart=file" } },
  A12: { finds: { A12: "tolerated" }, readOnly: true },
  "A12-plain": { finds: { A12: "none" }, readOnly: true },
  A13: { finds: { A13: "tolerated" }, readOnly: true },
  A14: { finds: { A14: "name" } },
  A15: { finds: { A15: "allowUnknownRuntime=true" } },
  "A15-event": { finds: {} },
  A16: { finds: { A16: "tolerated" } },
  A17: { finds: { A17: "sless:envField=env" } },
  A18: { finds: { A18: "sless:functionField=function_name" } },
  "A18-snake": { finds: { A18: "tolerated" } },
  "A18-camel": { finds: { A18: "tolerated" } },
  A19: { finds: { A19: "tolerated" }, alone: true },
  "A19-absent": { finds: { A8: "tolerated", A19: "tolerated" }, alone: true },
  A20: { finds: { A20: "tolerated" } },
  "A20-rebuild": { finds: { A20: "tolerated" } },
  A21: { finds: { A21: "tolerated" } },
  A22: { finds: { A22: "none" } },
  A23: { finds: { A23: "none" } },
  "A23-dependencies": { finds: { A23: "none" } },
  A24: { finds: { A24: "none" } },
  "A24-status": { finds: { A24: "none" } },
  "A24-plain": { finds: { A24: "tolerated" } },
  A25: { finds: { A25: "none" } },
  A35: { finds: {} },
  A36: { finds: { A36: "tolerated" } },
  A38: { finds: { A38: "tolerated" }, hiddenBy: ["A24", "A24-status"] },
  "no-readiness-probe": { finds: { A39: "tolerated" } },
  "handler-in-child": { finds: { A40: "none" }, alone: true },
  "service-entrypoint-ignored": { finds: { A15: "tolerated" } },
};

/** A run with --write builds and starts code, so faults that show on different lines share one. */
function batches() {
  const all: string[][] = [];
  const mix = (...ids: string[]) => {
    const lines = ids.flatMap((id) => Object.keys(CASES[id].finds));
    if (ids.some((id) => CASES[id].hiddenBy?.some((other) => ids.includes(other)))) return false;
    return new Set(lines).size === lines.length && !ids.some((id) => CASES[id].alone || CASES[id].readOnly);
  };
  for (const id of Object.keys(CASES)) {
    const batch = all.find((ids) => mix(...ids, id));
    if (batch) batch.push(id);
    else all.push([id]);
  }
  return all;
}

/** So that a loaded machine still sees the object while it is being deleted. */
const SLOW_FINALIZER = { finalizerMs: 4000 };

const sends = (path: RegExp, status: number): FaultRow => ({
  id: "refusal",
  intercept: [{ api: "sless", path, times: Infinity, reply: { status, body: { error: "out of order" } } }],
});

test("each guess that the local cloud can break has a case", () => {
  const guesses = knownFaults.map(({ id }) => id).filter((id) => /^A\d/.test(id));
  expect(Object.keys(CASES)).toEqual(expect.arrayContaining(guesses));
});

describe.concurrent("a wrong guess", () => {
  test.for(batches().map((ids) => [ids.join(", "), ids] as const))(
    "%s: caught, and no other line is blamed",
    async ([, ids]) => {
      mayNotHappen("A21", "lag.finalizerMs"); // SLOW_FINALIZER is slower still.
      await using cloud = await startLocalCloud({ faults: ids, timing: ids.includes("A21") ? SLOW_FINALIZER : {} });
      const write = !CASES[ids[0]].readOnly;
      const report = await doctor(cloud, "SLESS", { write });

      const finds = Object.assign({}, ...ids.map((id) => CASES[id].finds));
      expect(differences(report), details(report)).toEqual(finds);
      expect(report.ok).toBe(Object.values(finds).every((remedy) => remedy === "tolerated"));
      if (write) expect(await held(cloud)).toEqual([]);
    },
  );

  test("all that can be fixed are found in one run, and hold once the settings are given", async () => {
    await using cloud = await startLocalCloud({
      faults: ["A3", "A8", "A9", "A10-path", "A10-part", "A15", "A17", "A18"],
    });
    const config = { "sless:namespace": cloud.env.SLESS_NAMESPACE };
    const before = await doctor(cloud, "SLESS", { write: true, config });
    expect(Object.keys(differences(before)), details(before)).toEqual(["A8", "A9", "A10", "A15", "A17", "A18"]);

    for (const { setting, value } of before.findings.flatMap(({ fixes = [] }) => fixes)) config[setting] = value;
    const after = await doctor(cloud, "SLESS", { write: true, config, runtime: "nodejs22" });
    expect(differences(after), details(after)).toEqual({});
    for (const id of ["A3", ...Object.keys(differences(before))]) expect(line(after, id).status, id).toBe("holds");
    expect(await held(cloud, "functionjobs")).toEqual([]);
  });

  test("a proxy that holds replies back, follows redirects and sends the public Host is caught at both", async () => {
    await using cloud = await startLocalCloud({ faults: ["A38", "aws-event"] });
    await using proxy = await startFollowingProxy(cloud.env.SLESS_ENDPOINT);
    const variables = { SLESS_ENDPOINT: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
    const report = await doctor(cloud, "SLESS", { write: true, runtime: "nodejs20", variables });

    expect(differences(report), details(report)).toEqual({ A38: "none", A41: "tolerated" });
    expect(line(report, "A38").detail).toMatch(/follows redirects, and sends the public Host, so a cookie .* is lost/);
    expect(report.event).toMatchObject({ method: "POST", path: "/sub/path", body: '{"hello":"world"}' });
    expect(JSON.stringify(report.event)).not.toMatch(/authorization/i);
  });

  test("a part's name that is not a likely one is taken from the server's refusal", async () => {
    await using cloud = await startLocalCloud({
      faults: [{ id: "part", dialect: { sless: { uploadPart: "bundle" } } }],
    });
    expect(differences(await doctor(cloud, "SLESS", { write: true }))).toEqual({ A10: "sless:uploadPart=bundle" });
  });

  test("the user's own objects show field names without a write, and their values are not printed", async () => {
    await using cloud = await startLocalCloud({ faults: ["A17", "A18"] });
    const env = { PASSWORD: "the-users-secret" };
    await create(cloud, "functions", { name: "api", runtime: "nodejs20", entrypoint: "handler.handle", env });
    await create(cloud, "triggers", { name: "api", type: "http", function_name: "api" });
    const report = await doctor(cloud, "SLESS");

    expect(differences(report)).toEqual({ A17: "sless:envField=env", A18: "sless:functionField=function_name" });
    expect(JSON.stringify(report)).not.toContain(env.PASSWORD);
  });
});

describe.concurrent("a healthy platform", () => {
  test("with --write, all that can be checked holds, and the user's objects are untouched", async () => {
    await using cloud = await startLocalCloud({ timing: SLOW_FINALIZER });
    await create(cloud, "functions", { name: "doctor-mine", runtime: "nodejs20", entrypoint: "handler.handle" });
    const report = await doctor(cloud, "SLESS", { write: true });

    const others = report.findings.filter(({ section, status }) => section === "sless" && status !== "holds");
    expect(
      others.map(({ id }) => id),
      details(report),
    ).toEqual(["A5", "A26-A34", "A37", "A43", "database"]);
    expect(report.ok).toBe(true);
    expect(line(report, "A40").detail.split("; ").sort()).toEqual(["in Node", "in Python"]);
    expect(line(report, "A42").detail).toBe("an app sees this machine as 127.0.0.1");
    expect(report.event).toEqual({ hello: "world" });
    expect(await held(cloud)).toEqual(["doctor-mine"]);
    expect(cloud.requests.filter(({ path }) => path.includes("doctor-mine"))).toEqual([]);
    expect(cloud.control.sless.leakedRoutes()).toEqual([]);
  });

  test("without --write, nothing differs, and no request is a write or a call", async () => {
    await using cloud = await startLocalCloud();
    const report = await doctor(cloud, "SLESS");

    expect(differences(report)).toEqual({});
    expect(line(report, "A10")).toMatchObject({ status: "not checked", detail: "it takes --write" });
    expect(new Set(cloud.requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
    expect(cloud.requests.filter(({ path }) => path.startsWith("/fn"))).toEqual([]);
  });
});

describe.concurrent("trouble", () => {
  test.for([
    ["a failed upload", sends(/\/upload$/, 500), { A10: "broke off" }],
    ["failed builds", "kaniko-s3-scheme", { A23: "none" }],
  ] as const)("after %s the report fails, and nothing is left", async ([, fault, finds]) => {
    await using cloud = await startLocalCloud({ faults: [fault] });
    const report = await doctor(cloud, "SLESS", { write: true });
    expect([report.ok, differences(report), await held(cloud)]).toEqual([false, finds, []]);
  });

  test("an object whose create was never answered is removed too", async () => {
    const intercept = [{ api: "sless" as const, method: "POST", path: /\/functions$/, afterEffect: true, drop: true }];
    await using cloud = await startLocalCloud({ faults: [{ id: "lost", intercept }] });
    const report = await doctor(cloud, "SLESS", { write: true });
    expect([cloud.control.fired, report.ok, await held(cloud)]).toEqual([["lost"], false, []]);
  });

  test("what cannot be deleted is named", async () => {
    const [refusal] = sends(/\/triggers\//, 500).intercept!;
    const faults = ["A1-fn", sends(/\/upload$/, 500), { id: "stuck", intercept: [{ ...refusal, method: "DELETE" }] }];
    await using cloud = await startLocalCloud({ faults });
    const report = await doctor(cloud, "SLESS", { write: true, pace: { settleMs: 3000 } });

    const left = await held(cloud);
    expect(left).toHaveLength(2);
    expect(line(report, "clean-up").fails).toBe(true);
    for (const name of left) expect(line(report, "clean-up").detail).toContain(`trigger ${name}`);
  });

  test("a server that never answers ends the run", async () => {
    const intercept = [{ api: "sless" as const, times: Infinity, delayMs: 3_600_000 }];
    await using cloud = await startLocalCloud({ faults: [{ id: "silent", intercept }] });
    const report = await doctor(cloud, "SLESS", { write: true, pace: { requestMs: 1000 } });
    expect(line(report, "sless-api")).toMatchObject({ fails: true, detail: expect.stringContaining("no reply") });
  });

  test.for([
    ["a wrong host", "sless-api", /not the sless API/],
    ["a refused token", "sless-api", /refused the token/],
    ["an expired token", "sless-token", /expired at/],
    ["no token", "sless-token", /no token is set/],
  ] as const)("%s is named, and nothing is written", async ([trouble, id, detail]) => {
    await using cloud = await startLocalCloud({ faults: trouble === "a wrong host" ? ["html-404"] : [] });
    const NUBES_TOKEN = {
      "a wrong host": cloud.env.NUBES_TOKEN,
      "a refused token": `${cloud.env.NUBES_TOKEN}x`,
      "an expired token": cloud.control.issueToken({ expiresAt: Date.now() - 5000 }),
      "no token": undefined,
    }[trouble];
    const report = await doctor(cloud, "SLESS", { write: true, variables: { NUBES_TOKEN } });

    expect(line(report, id)).toMatchObject({ fails: true, detail: expect.stringMatching(detail) });
    expect(cloud.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  });
});
