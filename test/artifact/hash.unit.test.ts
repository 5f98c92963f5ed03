import { createHash } from "node:crypto";
import { chmodSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { buildArtifact } from "../../src/artifact";
import { hashFiles } from "../../src/artifact/files/archive";
import { folder, hashOf, unwrappedOf } from "./folders";

const seeded = { seed: 5, numRuns: 15 };
// Few letters, so that different folders often share their concatenated names and contents.
const word = (letters: string, minLength: number) =>
  fc.string({ unit: fc.constantFrom(...letters), minLength, maxLength: 3 });
const path = fc.array(word("ab я-", 1), { minLength: 1, maxLength: 3 }).map((parts) => `${parts.join("/")}.txt`);
const tree = fc.dictionary(path, word("ab\0x-1", 0), { maxKeys: 5 }).map((files) => ({ ...files, "handler.js": "" }));

const contents = (source) =>
  Object.entries(unzipSync(source.zip())).map(([name, bytes]) => [name, strFromU8(bytes).replace(source.uploadId, "")]);

test("the format saved in users' state has not changed", async () => {
  const dir = folder({ "handler.js": "one", "bin/я": "two!", Z: "" });
  chmodSync(join(dir, "bin/я"), 0o755);
  const fields = ["sless-source-1", "Z", "-", "0", "bin/я", "x", "4", "two!handler.js", "-", "3", "one"];

  expect(await hashOf(dir)).toBe(createHash("sha256").update(fields.join("\0")).digest("hex"));
  expect(await hashOf(dir)).toBe("acb528ccb13792b4dd94b1f75ffc1a7bb40c7b6a55059099128be80025c65dca");
});

test("hash and archive do not move with the order of writing, times, umask or the folder's place", () =>
  fc.assert(
    fc.asyncProperty(tree, fc.constantFrom(0o600, 0o664, 0o444), fc.nat(), async (files, mode, time) => {
      const other = folder(Object.fromEntries(Object.entries(files).reverse()));
      for (const name of Object.keys(files)) {
        chmodSync(join(other, name), mode);
        utimesSync(join(other, name), time, time);
      }
      const a = await buildArtifact({ dir: folder(files) });
      const b = await buildArtifact({ dir: `${relative(".", other)}/` });
      expect(b.hash).toBe(a.hash);
      expect(b.uploadId).not.toBe(a.uploadId);
      expect(contents(b)).toEqual(contents(a));
    }),
    seeded,
  ));

test("no two different sets of files share a hash", () => {
  const file = fc.record({ path: word("ax-1", 1), text: word("ax-1\0", 0), executable: fc.boolean() });
  const sets = fc.sample(fc.uniqueArray(file, { selector: (f) => f.path, maxLength: 3 }), { seed: 5, numRuns: 1000 });
  const distinct = new Set(
    sets.map((files) =>
      files
        .map((f) => JSON.stringify(f))
        .sort()
        .join(),
    ),
  );
  const hashes = new Set(
    sets.map((files) =>
      hashFiles(
        "",
        files.map((f) => ({ ...f, bytes: Buffer.from(f.text) })),
      ),
    ),
  );
  expect(hashes.size).toBe(distinct.size);
});

test("stale-code-hash: an edit, a new file, a rename and the executable bit each move the hash", () =>
  fc.assert(
    fc.asyncProperty(tree, async (files) => {
      const executable = folder(files);
      chmodSync(join(executable, "handler.js"), 0o700);
      const dirs = [
        executable,
        ...[{}, { "handler.js": " " }, { new: "" }, { New: "" }].map((change) => folder({ ...files, ...change })),
      ];
      expect(new Set(await Promise.all(dirs.map((dir) => hashOf(dir)))).size).toBe(dirs.length);
    }),
    { ...seeded, numRuns: 8 },
  ));

test("archive-provider-unreachable: the archive unpacks to the folder", () =>
  fc.assert(
    fc.asyncProperty(tree, async (files) => {
      expect(await unwrappedOf(folder(files))).toEqual(files);
    }),
    seeded,
  ));

test("the archive holds what was hashed, though the folder has changed since", async () => {
  const dir = folder({ "handler.js": "hashed", "data.txt": "kept" });
  const source = await buildArtifact({ dir });
  writeFileSync(join(dir, "handler.js"), "later");
  rmSync(join(dir, "data.txt"));

  expect(Object.fromEntries(contents(source))).toMatchObject({
    "data.txt": "kept",
    "handler.js": "hashed",
  });
});
