import { describe, expect } from "vitest";
import { UNKNOWN } from "../../../providers/core/unknown";
import { startWorld, test, type World } from "../../support/direct";
import { returning } from "../../support/raw-sless";

const SERVICE = "sless.Service web";
const TRICKY = {
  A: "pa$$word",
  B: "$(DB_PASSWORD) $$(A) $$$",
  C: "$5 $() $( $",
  D: "pulumi-sless-base64:QQ==",
  E: " чай\r\n$$ \\$$ ",
  DB_PASSWORD: "hunter22",
};
const ECHO = {
  Node: { "handler.js": "const atLoad = { ...process.env }; exports.handle = () => atLoad;" },
  Python: { "handler.py": "import os\nat_load = dict(os.environ)\ndef handle(event): return at_load" },
};

test.concurrent.for([
  { faults: [], raw: "$" },
  { faults: ["A36"], raw: "$$" },
])(
  "variables and events arrive as they are written, where the platform gives $raw for two",
  async ({ faults, raw }) => {
    await using world = await startWorld(...faults);
    const { stack, sless, code } = world;
    await sless.deploy("services/raw", returning("process.env.A"), { env_vars: { A: "$$" } });
    await sless.answers("raw");
    expect((await sless.call("raw")).json).toBe(raw);

    for (const files of Object.values(ECHO)) {
      const args = { sourceDir: code(files), env: TRICKY };
      const { name } = await stack.up(SERVICE, args);
      expect((await sless.call(name)).json).toMatchObject(TRICKY);
      expect((await stack.refresh(SERVICE)).env).toEqual(TRICKY);
      expect([await stack.preview(SERVICE, args), stack.remarks]).toEqual(["same", ""]);
    }
    const { name } = await stack.up("sless.Function api", { sourceDir: code("event") });
    const event = { ...TRICKY, $$key: 1 };
    expect(JSON.parse((await stack.up("sless.Job run", { function: name, event })).message)).toEqual(event);
  },
);

test.concurrent("Go is refused a value that may be expanded", async ({ world: { stack, code } }) => {
  const args = { sourceDir: code({ "handler.go": "package handler" }), env: { A: "pa$$word", C: TRICKY.C } };
  await expect(stack.preview(SERVICE, args)).rejects.toThrow(/^env\.A: (?!.*word).*base64[^\n]*$/);
});

/** As 0.2.0 left it: the value went to the platform as it is. */
async function released(world: World, A: string) {
  const args = { sourceDir: world.code("process.env.A") };
  const { name } = await world.stack.up(SERVICE, args);
  const path = `services/${name}`;
  const live = (await world.sless.get(path)).json;
  const env_vars = { PULUMI_SLESS_OWNER: live.env_vars.PULUMI_SLESS_OWNER, A };
  await world.sless.put(path, { ...live, entrypoint: "handler.handle", env_vars });
  const { inputs, outs } = world.stack.state.get(SERVICE)!;
  for (const props of [inputs, outs]) Object.assign(props, { artifact: { hash: "" }, env: { A } });
  return { args, name };
}

describe.concurrent("a deployed value", () => {
  test.for([
    ["pa$$word", { env: { A: "pa$word" } }],
    ["pa$$word", { env: { A: "pa$$word" }, literalEnv: ["A"] }],
    ["pa$$$$word", { env: { A: "pa$$word" } }],
    ["$$(word)", { env: { A: "$(word)" } }],
    ["$(word)", { env: { A: "$(word)" }, literalEnv: ["A"] }],
  ] as const)("%s is refused until the program says %j", async ([A, said], { world }) => {
    const { args, name } = await released(world, A);
    await expect(world.stack.preview(SERVICE, { ...args, env: { A } })).rejects.toThrow(
      /^env\.A: (?!.*word).*literalEnv: \["A"\]/,
    );
    await world.stack.up(SERVICE, { ...args, ...said });
    expect((await world.sless.call(name)).json).toBe(said.env.A);
    expect(await world.stack.preview(SERVICE, { ...args, env: said.env })).toBe("same");
  });

  test("never reaches the old pods in base64, even if the build fails", async ({ world }) => {
    const { name } = await released(world, "pa$$$$word");
    const sourceDir = world.code({ "handler.js": "", "package.json": "{ not json" });
    await expect(world.stack.up(SERVICE, { sourceDir, env: { A: "pa$$word", B: "1" } })).rejects.toThrow("failed");
    expect((await world.sless.get(`services/${name}`)).json.env_vars).toMatchObject({ A: "pa$$$$word", B: "1" });
  });
});

test.concurrent("an adoption that would remove a variable or change its meaning is refused", async ({ world }) => {
  const { stack, sless, code } = world;
  const env_vars = { KEY: "hunter22", MODE: "li$$ve" };
  const theirs = await sless.deploy("services/web", returning("process.env"), { env_vars });
  const args = { name: "web", adopt: true, sourceDir: code("process.env") };
  await expect(stack.preview(SERVICE, { ...args, env: { MODE: UNKNOWN } })).rejects.toThrow(
    /^(?![^]*hunter).*remove its variables KEY\./,
  );
  expect(await stack.preview(SERVICE, { ...args, env: UNKNOWN })).toBe("create");
  await expect(stack.up(SERVICE, args)).rejects.toThrow("remove its variables KEY, MODE.");
  await expect(stack.preview(SERVICE, { ...args, env: env_vars })).rejects.toThrow('literalEnv: ["MODE"]');
  expect([stack.state.size, (await sless.get("services/web")).json]).toEqual([0, theirs]);

  await stack.up(SERVICE, { ...args, env: { ...env_vars, MODE: "li$ve" } });
  await stack.up(SERVICE, { ...args, env: { MODE: "li$ve" } });
  const { KEY, MODE } = (await sless.call("web")).json;
  expect([KEY, MODE]).toEqual([undefined, "li$ve"]);
});
