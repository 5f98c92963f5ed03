import fc from "fast-check";
import ts from "typescript";
import { expect, test } from "vitest";
import { Reference, writeProgram } from "../../../src/tools/cli/import/program";
import { instanceParams, postgresArguments } from "../../../src/tools/cli/import/settings";
import { workloadOf, writeWorkloads } from "../../../src/tools/cli/import/workloads";

const field = (code: string, type = "string", more = {}): any => ({ code, type, required: false, ...more });

function carried(read: typeof instanceParams, live, form) {
  const skipped: string[] = [];
  return { args: read(live, form, (setting) => skipped.push(setting)), skipped };
}

test("any names give a program that runs, with distinct resources and the right references", () => {
  const name = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("nubes", "class", "user", "a b", "a-b", "a-b-2", "7", "a::b"),
  );
  const check = (names: string[]) => {
    const users = names.map((name) => ({ type: "User", noun: "user", names: [name], args: { name } }));
    const uses = users.map((user) => ({
      type: "Use",
      noun: "use",
      names: ["use"],
      args: { of: new Reference(user, "name") },
    }));
    const made: any[] = [];
    const record = function (this: any, label: string, args: object) {
      made.push(Object.assign(this, args, { label }));
    };
    const code = ts.transpile(writeProgram([...users, ...uses]), {
      module: ts.ModuleKind.CommonJS,
      target: ts.ScriptTarget.ES2020,
    });
    new Function("require", "exports", code)(() => ({ nubes: { User: record, Use: record } }), {});
    expect(made.map(({ name, of }) => name ?? of)).toEqual([...names, ...names]);
    expect(new Set(made.slice(0, names.length).map(({ label }) => label)).size).toBe(names.length);
  };
  fc.assert(fc.property(fc.array(name, { maxLength: 6 }), check), { seed: 1, numRuns: 60 });
});

test("params carry what differs from a default, and nothing that may be a secret", () => {
  const secrets = {
    login: "*******",
    adminPass: "short",
    userData: "#cloud-config\npassword: x",
    gitPath: "https://me:pw@git.test/app",
    hook: "https://chat.test/T0/Xk29fj3Lq81mZp04Rt7vB",
    settings: '{"DB_PASSWORD":"x"}',
    variables: '[{"name":"A","value":"x"}]',
  };
  const form = [
    ...Object.keys(secrets).map((code) => field(code)),
    field("cpu", "integer > 0", { default: "1" }),
    field("disk", "integer > 0", { default: "10" }),
    field("image", "string", { values: ["new"] }),
    field("access", "map-fixed", {
      members: [field("list", "json"), field("isOpen", "boolean", { default: "false" })],
    }),
  ];
  const live = {
    ...secrets,
    cpu: "4",
    disk: 10,
    image: "retired",
    access: '{"list":"[\\"10.0.0.0/8\\"]","isOpen":"TRUE"}',
    derived: "x",
  };
  expect(carried(instanceParams, live, form)).toEqual({
    args: { cpu: 4, access: { list: ["10.0.0.0/8"], isOpen: true } },
    skipped: [...Object.keys(secrets), "image"].map((code) => `params.${code}`),
  });
});

test("a PostgreSQL setting that the preview would refuse, or would change, is left alone", () => {
  const live = {
    clusterConfiguration: { cpu: "1000", memory: "1.5" },
    postgresConfiguration: { version: 14, sslRequired: "false" },
    accessConfiguration: { masterAccessList: ["office"], masterIpSpace: "no-needed" },
    backupConfiguration: { s3Uid: "00000000-0000-0000-0000-000000000000" },
    autoscaleConfiguration: { enabled: false, quota: 500 },
  };
  const form = Object.entries(live).map(([code, group]) => ({
    ...field(code, "map-fixed"),
    members: Object.keys(group).map((member) =>
      field(member, "string", member === "version" ? { values: ["17"] } : {}),
    ),
  }));
  expect(carried(postgresArguments, live, form)).toEqual({
    args: { cpuMillis: 1000, sslRequired: false },
    skipped: ["version", "memoryMb", "access.allow"],
  });
});

test("a function is written as a comment that no name can end, with wrapper: false and no variable's value", () => {
  const attributes = { name: "a\u2028b\nc", entrypoint: "main.run", memory_mb: 256, env_vars: { KEY: "hunter2" } };
  const text = writeWorkloads([workloadOf("sless_service", attributes), workloadOf("sless_function", { runtime: 1 })]);
  expect(text).toMatch(
    /sless\.Service[^]*wrapper: false,[^]*"main\.run"[^]*memoryMb: 256[^]*"KEY": …[^]*sless\.Function/,
  );
  expect(text).not.toContain("hunter2");
  expect(ts.transpile(text, { removeComments: true, alwaysStrict: false }).replace('"use strict";', "").trim()).toBe(
    "",
  );
});
