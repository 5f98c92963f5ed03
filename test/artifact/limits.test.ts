import { randomBytes } from "node:crypto";
import { chmodSync, linkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { buildArtifact } from "../../src/artifact";
import { folder, refusalOf } from "./folders";

const MIB = 2 ** 20;

test("an archive past 32 MiB is refused before any upload, naming the biggest files", async () => {
  const dir = folder({ "handler.js": "", "model.bin": randomBytes(33 * MIB) });
  expect(await refusalOf(dir)).toMatch(/over the limit of 32 MiB. Its biggest files: model.bin \(33 MiB\)/);
});

test("a larger folder that compresses to fit is accepted, and another zip reader agrees on it", async () => {
  const dir = folder({
    "handler.go": "package handler",
    "данные.csv": "1,2,3,4\n".repeat(5 * MIB),
    run: randomBytes(2 * MIB),
  });
  chmodSync(join(dir, "run"), 0o700);
  const archive = join(folder({}), "code.zip");
  writeFileSync(archive, (await buildArtifact({ dir })).zip());

  const script = `import json, sys, zipfile
z = zipfile.ZipFile(sys.argv[1])
print(json.dumps([[i.filename, len(z.read(i)), oct(i.external_attr >> 16)] for i in z.infolist()]))`;
  expect(JSON.parse((await execa("python3", ["-c", script, archive])).stdout)).toEqual([
    ["handler.go", 15, "0o100644"],
    ["run", 2 * MIB, "0o100755"],
    ["данные.csv", 40 * MIB, "0o100644"],
  ]);
});

test("too many files are refused, naming the folder that holds them", async () => {
  const dir = folder({ "handler.py": "", "venv/a": "" });
  for (let i = 0; i < 20_000; i++) linkSync(join(dir, "venv/a"), join(dir, `venv/${i}`));
  expect(await refusalOf(dir)).toMatch(/limit of 20000 files and folders, at least \d+ of them in venv\//);
});
