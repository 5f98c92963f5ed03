import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { unzipSync } from "fflate";
import { expect, onTestFinished, vi } from "vitest";
import { buildArtifact, detectStart } from "../../src/artifact";
import { deploy, FN } from "../providers/sless/support";
import { test } from "../support/direct";
import { writeFiles } from "../support/project";
import { folder, hashOf, refusalOf } from "./folders";

const MODULE = "module example.com/team/shop/v2\n\ngo 1.21\n";
const prints = (word: string) =>
  `package main\nimport "os"\nfunc main() { os.Stdout.WriteString("${word}" + os.Args[len(os.Args)-1][:1]) }`;
const SERVER = `package main
import ("fmt"; "net/http"; "os"; "example.com/words")
func main() {
  http.ListenAndServe(":"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
    page, _ := os.ReadFile("static/page.txt")
    fmt.Fprintf(w, "%s %s %s", words.Word, page, os.Args[1])
  }))
}`;

function withoutGo() {
  vi.stubEnv("PATH", "");
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a private server under cmd/ runs by its Procfile, and follows a module outside its folder", async ({ world }) => {
  const root = world.code({
    "words/go.mod": "module example.com/words\n\ngo 1.21\n",
    "words/words.go": 'package words\nconst Word = "old"',
    "words/README.md": "",
    "shop/go.mod": `${MODULE}require example.com/words v0.0.0\nreplace example.com/words => ../words\n`,
    "shop/cmd/web/main.go": SERVER,
    "shop/cmd/broken/main.go": "package main\nfunc main() { neverCompiled() }",
    "shop/static/page.txt": "page",
    "shop/Procfile": "web: ./bin/web flag",
  });
  const args = { name: "api", sourceDir: join(root, "shop"), isPrivate: true };
  const url = async () => world.stack.state.get("sless.Trigger api")!.outs.url;
  const answer = async () => {
    const headers = { authorization: `Bearer ${world.stack.state.get(FN)!.outs.token}` };
    return (await fetch(await url(), { headers })).text();
  };
  await deploy(world, args);
  expect([await answer(), (await fetch(await url())).status]).toEqual(["old page flag", 401]);

  writeFiles(root, { "words/README.md": "more", "shop/web": "\0a binary that `go build` left" });
  expect(await world.stack.preview(FN, args)).toBe("same");

  writeFiles(root, { "words/words.go": "package words\nconst Word = missing" });
  await expect(world.stack.preview(FN, args)).rejects.toThrow(/does not compile[^]*words\.go:2:14: undefined: missing/);
  writeFiles(root, { "words/words.go": 'package words\nconst Word = "new"' });
  await deploy(world, args);
  expect(world.stack.printed).toContain("files changed: ../words/words.go");
  expect(await answer()).toBe("new page flag");
});

test("the platform gets a static Linux binary, and no Go source", async () => {
  const dir = folder({ "go.mod": MODULE, "main.go": prints("top"), "handler.go": "package main", "a.txt": "" });
  const artifact = await buildArtifact({ dir });
  expect(artifact).toMatchObject({ runtime: "nodejs20", traits: { hasCommand: true, hasWrapper: true } });
  const files = unzipSync(artifact.zip());
  expect(Object.keys(files).filter((path) => !path.includes("sless"))).toEqual(["a.txt"]);
  const binary = Buffer.from(files["_sless_go/bin/shop"]);
  const AMD64 = 62;
  expect([binary.toString("latin1", 1, 4), binary.readUInt16LE(18), binary.includes(".interp")]).toEqual([
    "ELF",
    AMD64,
    false,
  ]);

  const forArm = await buildArtifact({ dir, podCpu: "arm64", checkedCodeHash: artifact.codeHash });
  expect([forArm.codeHash === artifact.codeHash, forArm.hash === artifact.hash]).toEqual([true, false]);
  expect(forArm.zip).toThrow("has no binary");
});

test.for([
  [undefined, "top/"],
  ["shop a", "topa"],
  ["bin/tool a && A=1 ./shop shop", "toolatops"],
  ["go run ./cmd/tool/ b", "toolb"],
  ["sh start.sh", "toolc"],
])("the command %s finds its binary, though the upload has lost the executable bit", async ([command, printed]) => {
  const sources = { "main.go": prints("top"), "cmd/tool/main.go": prints("tool"), "start.sh": "tool c" };
  const dir = folder({ "go.mod": MODULE, ...sources });
  const cwd = folder(unzipSync((await buildArtifact({ dir, command, isLocal: true })).zip()));
  const settings = JSON.parse(/wrap\((.*)\);/.exec(readFileSync(join(cwd, "sless_entry.js"), "utf8"))![1]);
  expect((await execa("/bin/sh", ["-c", settings.app.command], { cwd })).stdout).toBe(printed);
  // As `dev` asks for it, with the runtime that the state has.
  expect(detectStart({ dir, command, runtime: "nodejs20" })?.isGo).toBe(true);

  // In a pod that does not own its files, chmod fails on them.
  const binaries = join(cwd, "_sless_go/bin");
  for (const name of readdirSync(binaries)) chmodSync(join(binaries, name), 0o644);
  const denied = `chmod() { case "$2" in "$PWD"/*) return 1;; esac; command chmod "$@"; }\n${settings.app.command}`;
  expect((await execa("/bin/sh", ["-c", denied], { cwd, env: { TMPDIR: folder({}) } })).stdout).toBe(printed);
});

test("a go.work's other module counts for the hash", async () => {
  const root = folder({
    "go.work": "go 1.21\nuse (\n./shop\n./words\n)\n",
    "words/go.mod": "module example.com/words\n\ngo 1.21\n",
    "words/words.go": "package words",
    "shop/go.mod": MODULE,
    "shop/main.go": 'package main\nimport _ "example.com/words"\nfunc main() {}',
  });
  const before = await hashOf(join(root, "shop"));
  writeFiles(root, { "words/words.go": "package words // edited" });
  expect(await hashOf(join(root, "shop"))).not.toBe(before);
});

test.for([
  [
    { "cmd/a/main.go": prints("a"), "cmd/b/main.go": prints("b") },
    /^command: .* programs cmd\/a, cmd\/b\. Set command/,
  ],
  [{ "main.go": prints("a"), Procfile: "web: bin/other" }, /starts none of its programs\. Set command to "shop"/],
  [{ "main.go": prints("a"), Procfile: "web: go build && ./shop" }, /A pod has no go/],
  [{ "main.go": prints("a"), "handler.go": "package main\nfunc Handle() {}" }, /set command: "shop".*"go1\.21"/],
  [{ "handler.go": "this is not Go" }, /handler\.go" is not Go/],
  [
    {
      "main.go": 'package main\nimport _ "embed"\n//go:embed prod.env\nvar s string\nfunc main() {}',
      "prod.env": "A=1",
    },
    /embeds prod\.env, which looks like a key/,
  ],
] as const)("what cannot work is refused: %#", async ([files, refusal]) => {
  expect(await refusalOf(folder({ "go.mod": MODULE, ...files }))).toMatch(refusal);
});

test("a machine with no Go is told to install it, but not for sless's own runtime, which is unverified", async () => {
  withoutGo();
  expect(await refusalOf(folder({ "go.mod": MODULE, "main.go": prints("a") }))).toContain("Install Go");
  const dir = folder({ "go.mod": MODULE, "handler.go": "// Ours.\npackage handler\nfunc Handle() {}" });
  expect(await buildArtifact({ dir })).toMatchObject({
    runtime: "go1.21",
    warnings: [expect.stringContaining("unverified")],
  });
});

test("a schedule's command runs one of the module's programs to its end", async ({ world }) => {
  const sourceDir = world.code({
    "go.mod": MODULE,
    "cmd/web/main.go": prints("web"),
    "cmd/tidy/main.go": prints("tidied "),
  });
  const args = { sourceDir, command: "tidy now", task: "schedule", unpublished: true };
  const { name } = await world.stack.up("sless.Function tidy", args);
  expect((await world.stack.up("sless.Job once", { function: name })).message).toContain("tidied n");
});
