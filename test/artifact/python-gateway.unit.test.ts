// test/pod/server/python.test.ts has pip install such files.
import { expect, test } from "vitest";
import { withGateway } from "../../src/artifact/python/gateway";

const LOOSE = ["a2wsgi>=1.10,<2", "httptools>=0.5,<1", "uvicorn>=0.15,<1", "wsproto>=1,<2"];
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");

/** The lines that are added, once it is seen that the user's bytes come first and are unchanged. */
function addedTo(files: Record<string, string | Buffer>, encoding = "utf-8") {
  const given = Object.entries(files).map(([path, bytes]) => ({ path, bytes: Buffer.from(bytes) }));
  const own = Buffer.from(files["requirements.txt"] ?? "");
  const { bytes } = withGateway(given).find(({ path }) => path === "requirements.txt")!;
  expect(Buffer.from(bytes.subarray(0, own.length))).toEqual(own);
  const [first, second, comment, ...lines] = new TextDecoder(encoding).decode(bytes.subarray(own.length)).split("\n");
  expect([first, second, comment]).toEqual(["", "", expect.stringMatching(/^# /)]);
  return lines.filter(Boolean);
}

test("the wrapper's libraries follow the user's own, in the file's encoding", () => {
  expect(addedTo({})).toEqual(LOOSE);
  expect(addedTo({ "requirements.txt": "\uFEFFsix # not --hash, --no-index or\r\n# uvicorn" })).toEqual(LOOSE);
  expect(addedTo({ "requirements.txt": utf16("six\r\n") }, "utf-16le")).toEqual(LOOSE);
  expect(addedTo({ "requirements.txt": utf16("six").swap16() }, "utf-16be")).toEqual(LOOSE);
});

test("a version that the user gives has no range of ours against it", () => {
  const files = {
    "requirements.txt": "-r req/prod.txt\nuvicorn-worker",
    "req/prod.txt": utf16("-r ../requirements.txt\r\n--constraint=pins.txt\r\n./wheels/a2wsgi-1.7.0-py3-none-any.whl"),
    "req/pins.txt": "Uvicorn[standard] == 0.14",
  };
  expect(addedTo(files)).toEqual(["a2wsgi", LOOSE[1], "uvicorn", LOOSE[3]]);
});

test("beside hashes, ours have versions and hashes, and leave out what the user has", () => {
  const lock = "click==8.1.7 \\\r\n    --hash=sha256:00 \\\r\n    --hash=sha256:11\r\n    # via flask\r\nh11==0.14.0";
  const added = addedTo({ "requirements.txt": "-r lock.txt", "lock.txt": lock });
  const names = added.map((line) => /^(\w+)==[\d.]+( --hash=sha256:\w{64})+$/.exec(line)?.[1]);
  expect(names).toEqual(["a2wsgi", "httptools", "uvicorn", "wsproto"]);
});

test("--no-index is refused, unless pip can find the libraries", () => {
  const files = { "requirements.txt": "--no-index\n-f wheels", "wheels/uvicorn-0.30.0-py3-none-any.whl": "" };
  expect(() => addedTo(files)).toThrow("run `pip download -d wheels a2wsgi httptools wsproto`");
  const rest = ["a2wsgi-1.10.8.tar.gz", "httptools-0.6.4-cp311-cp311-any.whl", "wsproto-1.2.0-py3-none-any.whl"];
  expect(addedTo({ ...files, ...Object.fromEntries(rest.map((name) => [`wheels/${name}`, ""])) })).toEqual(LOOSE);
  expect(addedTo({ "requirements.txt": "--no-index --find-links https://wheels.example.test/" })).toEqual(LOOSE);
});
