import { expect } from "vitest";
import { authorityFor, serveCertificate } from "../../support/certificates";
import type { World } from "../../support/direct";
import { writeFiles } from "../../support/project";
import { type Deployed, type Subject } from "./subject";

/** Each handler says which it is, and what it was given. */
const handlers = (version: string) => ({
  "version.txt": version,
  "handler.js": `const say = (from) => () => ({ from, version: require("fs").readFileSync("version.txt", "utf8"), a: process.env.A });
module.exports = { say, handle: say("nodejs20 handler.handle") };`,
  "admin.js": 'exports.run = require("./handler.js").say("nodejs20 admin.run");',
  "admin.py": `import os
def run(event): return {"from": "python3.11 admin.run", "version": open("version.txt").read(), "a": os.environ["A"]}`,
});

function call({ cloud, sless }: World, name: string, token?: string) {
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  return fetch(`${cloud.env.SLESS_ENDPOINT}/fn/${sless.namespace}/${name}`, { headers });
}

/** For what only an upgrade or a move puts into the state. */
const savedWith =
  (values: object) =>
  ({ world, resource }: Deployed) => {
    const { inputs, outs } = world.stack.state.get(resource)!;
    for (const props of [inputs, outs]) Object.assign(props, values);
    return {};
  };

/** A function is called through a trigger, tied to it as a program ties it. */
function workload(kinds: "functions" | "services"): Subject {
  let version = "v1";
  const live = async ({ world, outputs }: Deployed) => (await world.sless.get(`${kinds}/${outputs.name}`)).json;
  return {
    setUp({ code, stack }) {
      stack.config["sless:podGraceSec"] = "0";
      return { sourceDir: code(handlers(version)), runtime: "nodejs20", env: { A: "one" } };
    },
    async use({ world, args, outputs: { name, revision, token } }) {
      if (kinds === "functions") {
        await world.stack.up("sless.Trigger route", { function: name, type: "http", revision, token });
      }
      const from = `${args.runtime} ${args.entrypoint ?? "handler.handle"}`;
      expect(await (await call(world, name, token)).json()).toEqual({ from, version, a: args.env.A });
      expect((await call(world, name)).status).toBe(args.isPrivate ? 401 : 200);
    },
    samples: {
      // Early, so that each later change has to keep it private.
      isPrivate: { change: { isPrivate: true } },
      entrypoint: { change: { entrypoint: "admin.run" }, follows: ["artifact"] },
      runtime: { change: { runtime: "python3.11" }, follows: ["artifact"] },
      env: { change: { env: { A: "t$$wo" } } },
      artifact: {
        change({ args }) {
          writeFiles(args.sourceDir, handlers((version = "v2")));
          return {};
        },
      },
      memoryMb: { change: { memoryMb: 256 }, check: async (now) => expect((await live(now)).memory_mb).toBe(256) },
      timeoutSec: { change: { timeoutSec: 60 }, check: async (now) => expect((await live(now)).timeout_sec).toBe(60) },
      unpublished: { change: { unpublished: kinds === "functions" } },
      probe: {
        change: { probe: { expectBody: "version" } },
        check: async (now) => expect((await live(now)).env_vars.PULUMI_SLESS_PROBE).toBe('{"expectBody":"version"}'),
      },
      route: {
        change: savedWith({ route: "https://elsewhere.example.com/fn/a/b" }),
        check: async (now) => expect((await live(now)).env_vars.PULUMI_SLESS_ROUTE).toBe(now.outputs.route),
      },
      marker: {
        change({ world }) {
          world.stack.config["sless:stackId"] = "renamed";
          return {};
        },
        check: async (now) => expect((await live(now)).env_vars.PULUMI_SLESS_OWNER).toBe(now.outputs.marker),
      },
    },
  };
}

const FN = "sless.Function api";

const trigger: Subject = {
  async setUp({ stack, code }) {
    stack.config["sless:podGraceSec"] = "0";
    const { name, revision } = await stack.up(FN, { sourceDir: code('"v1"') });
    return { function: name, type: "http", revision };
  },
  async use({ world, args }) {
    expect((await call(world, args.function, args.token)).status).toBe(200);
    expect((await call(world, args.function)).status).toBe(args.token ? 401 : 200);
  },
  samples: {
    probe: { change: { probe: { expectStatus: 200 } } },
    revision: {
      change: async ({ world }) => ({
        revision: (await world.stack.up(FN, { sourceDir: world.code('"v2"') })).revision,
      }),
      check: async ({ world, args }) => expect(await (await call(world, args.function)).json()).toBe("v2"),
    },
    token: {
      async change({ world }) {
        const { revision, token } = await world.stack.up(FN, { sourceDir: world.code('"v2"'), isPrivate: true });
        return { revision, token };
      },
      follows: ["revision"],
    },
  },
};

const echo = async ({ stack, code }: World, name: string) =>
  (await stack.up(`sless.Function ${name}`, { name, sourceDir: code(`["${name}", event]`) })).name;
const hasRun = (times: number) => (now: Deployed) => expect(now.world.count("job")).toBe(times);

const job: Subject = {
  setUp: async (world) => ({ function: await echo(world, "first"), event: { n: 1 } }),
  async use({ args, outputs }) {
    expect(outputs.message).toBe(args.enabled === false ? "" : JSON.stringify([args.function, args.event]));
  },
  samples: {
    function: { change: async ({ world }) => ({ function: await echo(world, "second") }), check: hasRun(2) },
    event: { change: { event: { n: 2 } }, check: hasRun(3) },
    rerunOn: { change: { rerunOn: [1] }, check: hasRun(4) },
    enabled: { change: { enabled: false }, check: hasRun(4) },
  },
};

const login: Subject = {
  async setUp({ stack, nubes }) {
    const { id: instanceId, host, port } = await stack.up("nubes.Postgres pg", { backup: false });
    const owner = await stack.up("nubes.PostgresUser owner", { instanceId });
    const { name: database, generation } = await stack.up("nubes.PostgresDatabase shop", {
      instanceId,
      owner: owner.name,
    });
    await nubes.query(instanceId, { user: owner.name, database }, "CREATE TABLE notes AS SELECT 'first' AS text");
    const { name: runner } = await stack.up("sless.Function sql", { code: { kind: "sql" } });
    const place = { instanceId, database, generation, host, port, owner: owner.name, ownerPassword: owner.password };
    return { ...place, runner, access: "read", named: {}, versions: [] };
  },
  async use({ world, args, outputs }) {
    const as = { user: outputs.name, password: outputs.password, database: args.database };
    const query = (sql: string) => world.nubes.query(args.instanceId, as, sql);
    expect(await query("SELECT text FROM notes")).toEqual([{ text: "first" }]);
    const update = query("UPDATE notes SET text = text RETURNING text");
    if (args.access === "write") expect(await update).toHaveLength(1);
    else await expect(update).rejects.toThrow(/permission denied|read-only/);
  },
  samples: {
    access: { change: { access: "write" } },
    generation: { change: { generation: "made-anew" } },
    hasOwnRights: { change: savedWith({ hasOwnRights: true }) },
    role: { change: savedWith({ hasOwnRights: true, role: "unsettled" }), follows: ["hasOwnRights"] },
    ca: {
      async change({ world, args }) {
        const authority = await authorityFor("127.0.0.1");
        await serveCertificate(world.cloud.control.nubes.adminUrl(args.instanceId), authority);
        return { ca: authority.ca };
      },
    },
  },
};

export const slessSubjects: Record<string, Subject> = {
  "sless.Function": workload("functions"),
  "sless.Service": workload("services"),
  "sless.Trigger": trigger,
  "sless.Job": job,
  "sless.Login": login,
};
