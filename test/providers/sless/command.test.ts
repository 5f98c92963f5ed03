// A function moves between a handler, a command and no wrapper at all, in place and without a gap.
import { expect } from "vitest";
import { WRAPPER_ENTRYPOINT } from "../../../src/pod/protocol/wrapper";
import { test, type World } from "../../support/direct";
import { until } from "../../support/until";
import { answersDuring, call, deploy, FN, slowWorld } from "./moves";

const LANGUAGES = {
  nodejs20: {
    handler: (word: string) => ({ "handler.js": `exports.handle = () => "${word}";` }),
    server: {
      "server.js": `require("http").createServer((_, reply) => reply.end(JSON.stringify(process.argv[2]))).listen(process.env.PORT);`,
    },
    command: "node server.js",
  },
  "python3.11": {
    handler: (word: string) => ({ "handler.py": `def handle(event): return "${word}"` }),
    server: {
      "server.py": `import json, os, sys, wsgiref.simple_server
def app(environ, start):
    start("200 OK", [])
    return [json.dumps(sys.argv[1]).encode()]
wsgiref.simple_server.make_server("", int(os.environ["PORT"]), app).serve_forever()`,
    },
    command: "python server.py",
  },
};

const live = async ({ sless }: World) => (await sless.get("functions/api")).json;

test.concurrent.for(Object.entries(LANGUAGES))(
  "an adopted function in %s answers all the while that its way of starting changes",
  async ([runtime, { handler, server, command }]) => {
    await using world = await slowWorld();
    await world.sless.deploy("functions/api", handler("old"), { entrypoint: "handler.handle", runtime });
    await world.sless.post("triggers", { name: "api", type: "http", function: "api" });
    await world.sless.answers("api");

    const adopt = { name: "api", adopt: true };
    const inTheWay = { ...adopt, sourceDir: world.code({ ...server, ...handler("unused") }), command };
    await expect(world.stack.preview(FN, inTheWay)).rejects.toThrow(/runs "handler\.handle" now.*Rename or exclude/);

    const steps = [
      ["procfile", { sourceDir: world.code({ ...server, Procfile: `web: ${command} procfile` }) }, 512],
      ["bare", { sourceDir: world.code(handler("bare")), wrapper: false }, 128],
      ["wrapped", { sourceDir: world.code(handler("wrapped")) }, 128],
      ["command", { ...inTheWay, command: `${command} command`, memoryMb: 256 }, 256],
    ] as const;
    let before = "old";
    for (const [word, given, memoryMb] of steps) {
      const args = { ...adopt, ...given };
      if (before !== "old") expect(await world.stack.preview(FN, args)).toBe("update");
      if (before === "bare") await expect(world.stack.preview(FN, inTheWay)).rejects.toThrow("Rename or exclude");
      const answers = await answersDuring(world, "api", async () => {
        await deploy(world, args);
        // An old pod may take some calls for a moment more.
        const calls = () => Promise.all([1, 2, 3, 4].map(() => call(world, "api")));
        await until(calls, (all) => all.every((answer) => answer === `200 "${word}"`));
      });
      expect(answers).toEqual([`200 "${before}"`, `200 "${word}"`]);
      const entrypoint = word === "bare" ? "handler.handle" : WRAPPER_ENTRYPOINT;
      expect(await live(world)).toMatchObject({ entrypoint, memory_mb: memoryMb });

      world.stack.lines.length = 0;
      await world.stack.refresh(FN);
      expect([await world.stack.preview(FN, args), world.stack.printed]).toEqual(["same", ""]);
      before = word;
    }
  },
);

test.concurrent.for(Object.values(LANGUAGES))(
  "a job that names a function with the command $command fails, where it would have run nothing",
  async ({ server, command }, { world }) => {
    const { name } = await deploy(world, { sourceDir: world.code(server), command: `${command} up` });
    await expect(world.stack.up("sless.Job once", { function: name })).rejects.toThrow("failed");
    expect(world.stack.state.get("sless.Job once")!.outs.message).toMatch(/web server|command/);
  },
);
