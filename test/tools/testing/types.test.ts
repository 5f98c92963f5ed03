import { rmSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../support/project";
import { createMachine } from "./support";

test("the published types are whole, give typed outputs, and need no types of our dependencies", () => {
  const { dir, scratch } = createMachine({
    "user.ts": `import type { Output } from "@pulumi/pulumi";
import { createEnvironment, startLocalCloud } from "pulumi-sless/testing";
declare const port: Output<number>;
export async function use() {
  await using cloud = await startLocalCloud({ timing: { buildMs: [1, 2] } });
  await using env = await createEnvironment({ cloud, program: async () => ({ db: { port } }) });
  const number: number = env.outputs.db.port;
  // @ts-expect-error
  env.outputs.misspelt;
  // @ts-expect-error
  cloud.control;
  // @ts-expect-error
  await startLocalCloud({ faults: [{ id: "mine", dialect: {} }] });
  return fetch((await createEnvironment({ dir: "." })).outputs.url + number);
}`,
  });
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const program = ts.createProgram([join(dir, "user.ts")], {
    strict: true,
    module: ts.ModuleKind.Node16,
    target: ts.ScriptTarget.ES2022,
    lib: ["lib.es2022.d.ts"],
    types: ["node"],
    typeRoots: [join(root, "node_modules/@types")],
  });
  const ours = program.getSourceFiles().filter(({ fileName }) => !fileName.includes("/node_modules/"));
  const faults = ours.flatMap((file) => program.getSemanticDiagnostics(file));
  expect(faults.map(({ file, messageText }) => [file?.fileName, messageText])).toEqual([]);
  const imported = ours.flatMap(({ text }) => ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName));
  expect(new Set(imported.filter((name) => !/^(\.|node:)/.test(name)))).toEqual(
    new Set(["@pulumi/pulumi", "pulumi-sless/testing"]),
  );
});
