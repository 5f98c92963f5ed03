// sless loads the wrapper whatever the handler is, and a function that had another entrypoint moves without a gap.
import { expect } from "vitest";
import { WRAPPER_ENTRYPOINT } from "../../../src/pod/protocol/wrapper";
import { test, type World } from "../../support/direct";
import { until } from "../../support/until";
import { answersDuring, call, deploy, FN, slowWorld } from "./moves";

const REFUSED = '401 {"error":"unauthorized"}';

test.concurrent("a private function answers 401 at every moment of a change of entrypoint or runtime", async () => {
  await using world = await slowWorld();
  const sourceDir = world.code({
    "handler.js": 'exports.handle = () => "first"; exports.other = () => "other";',
    "admin.js": 'exports.handle = () => "admin";',
    "admin.py": 'def handle(event): return "python"',
  });
  const { name, token, codeHash } = await deploy(world, { sourceDir, isPrivate: true });
  for (const [entrypoint, runtime, reply] of [
    ["admin.handle", "nodejs20", "admin"],
    ["admin.handle", "python3.11", "python"],
    ["handler.other", "nodejs20", "other"],
  ]) {
    const args = { sourceDir, isPrivate: true, entrypoint, runtime };
    expect(await answersDuring(world, name, () => deploy(world, args))).toEqual([REFUSED]);
    await until(
      () => call(world, name, token),
      (answer) => answer === `200 "${reply}"`,
    );
    expect(await world.stack.refresh(FN)).toMatchObject({ entrypoint, codeHash });
    expect([await world.stack.preview(FN, args), world.stack.printed]).toEqual(["same", ""]);
  }
});

test.concurrent("making a function private ends only when its public pod has stopped", async () => {
  await using world = await slowWorld(2500);
  const sourceDir = world.code();
  const { name } = await deploy(world, { sourceDir });
  world.stack.config["sless:podGraceSec"] = "1";
  const during = await answersDuring(world, name, () => deploy(world, { sourceDir, isPrivate: true }));
  expect(during).toEqual(['200 "v1"', REFUSED]);
  for (let count = 0; count < 4; count++) expect(await call(world, name)).toBe(REFUSED);
});

test.concurrent("a function that cannot be made private loses its URL until it can", async ({ world }) => {
  const { name } = await deploy(world, { sourceDir: world.code() });
  expect(await call(world, name)).toBe('200 "v1"');
  const broken = { sourceDir: world.code({ "handler.js": "null.boom;" }), isPrivate: true };
  await expect(deploy(world, broken)).rejects.toThrow(/does not load[^]*URL has been taken away/);
  expect(await call(world, name)).toMatch(/^404/);
  await deploy(world, { sourceDir: world.code(), isPrivate: true });
  expect(await call(world, name)).toBe(REFUSED);
});

test.concurrent("an entrypoint that was edited on the platform is put back, with no build", async ({ world }) => {
  const args = { sourceDir: world.code(), isPrivate: true };
  const { name } = await deploy(world, args);
  const path = `functions/${name}`;
  await world.sless.put(path, { ...(await world.sless.get(path)).json, entrypoint: "handler.handle" });
  await until(
    () => call(world, name),
    (answer) => answer === '200 "v1"',
  );
  await world.stack.refresh(FN);
  await deploy(world, args);
  expect([await call(world, name), world.count("build")]).toEqual([REFUSED, 1]);
});

const FOLDERS = {
  CommonJS: {
    "handler.js": 'exports.word = "new"; exports.handle = () => require("./lib.js").word();',
    "lib.js": 'exports.word = () => require("./handler.js").word;',
  },
  "ES modules": {
    "package.json": '{ "type": "module" }',
    "handler.js": 'import { get } from "./lib.js"; export const word = "new"; export const handle = () => get();',
    "lib.js": 'import { word } from "./handler.js"; export const get = () => word;',
  },
  TypeScript: { "handler.ts": 'export const handle = (): string => "new";' },
  Python: { "handler.py": 'def handle(event): return "new"' },
};

async function adoptable(world: World, language: string, entrypoint: string) {
  const [module, name] = entrypoint.split(".");
  const isPython = language === "Python";
  const files = isPython
    ? { [`${module}.py`]: `def ${name}(event): return "old"` }
    : { [`${module}.js`]: `exports.${name} = () => "old";` };
  await world.sless.deploy("functions/api", files, { entrypoint, runtime: isPython ? "python3.11" : "nodejs20" });
  await world.sless.post("triggers", { name: "api", type: "http", function: "api" });
  await world.sless.answers("api");
  return { name: "api", adopt: true, sourceDir: world.code(FOLDERS[language]) };
}

test.concurrent.for([
  ...Object.keys(FOLDERS).map((language) => [language, "handler.handle"]),
  ["ES modules", "web/main.run"],
  ["Python", "web/main.run"],
])("an adopted function in %s answers all the while that it moves from %s", async ([language, entrypoint]) => {
  await using world = await slowWorld();
  const args = await adoptable(world, language!, entrypoint!);
  expect(await answersDuring(world, "api", () => deploy(world, args))).toEqual(['200 "old"', '200 "new"']);
  expect((await world.sless.get("functions/api")).json.entrypoint).toBe(WRAPPER_ENTRYPOINT);
});

test.concurrent.for(["CommonJS", "Python"])(
  "%s is private after the first step of its move, and the next up finishes it",
  async (language, { world }) => {
    const args = { ...(await adoptable(world, language, "handler.handle")), isPrivate: true };
    const when = ({ body }) => String(body).includes(WRAPPER_ENTRYPOINT);
    world.cloud.control.inject({
      id: "cut",
      intercept: [{ api: "sless", method: "PUT", times: 1, when, reply: { status: 400, body: { error: "cut" } } }],
    });
    await expect(deploy(world, args)).rejects.toThrow("cut");
    const { token } = world.stack.state.get(FN)!.outs;
    await until(
      () => call(world, "api", token),
      (answer) => answer === '200 "new"',
    );

    world.stack.state.clear();
    expect(await answersDuring(world, "api", () => deploy(world, args))).toEqual([REFUSED]);
    expect(await call(world, "api", world.stack.state.get(FN)!.outs.token)).toBe('200 "new"');
    expect((await world.sless.get("functions/api")).json.entrypoint).toBe(WRAPPER_ENTRYPOINT);
  },
);
