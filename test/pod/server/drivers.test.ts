// The lines that docs/apps.md prints, run as they stand against a real server with a certificate from a private authority.
import * as pulumi from "@pulumi/pulumi";
import { Client } from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connectionUrl } from "../../../components/app/connection";
import { linkEnv } from "../../../components/app/link";
import { filesIn, page } from "../../docs/pages";
import { startWorld, type World } from "../../support/direct";
import { authorityFor, serveCertificate } from "../../support/certificates";
import { until } from "../../support/until";

const lineFor = (driver: string) => RegExp(`^\\| ${driver} +\\| \`(.*)\``, "m").exec(page("docs/apps.md"))![1];
const IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

let world: World;
let login: any;
let ca: string;

beforeAll(async () => {
  world = await startWorld();
  const { id: instanceId, host, port } = await world.stack.up("nubes.Postgres main", {});
  const { name: user, password } = await world.stack.up("nubes.PostgresUser app", { instanceId, role: "ddl_user" });
  const { name: database } = await world.stack.up("nubes.PostgresDatabase shop", { instanceId, owner: user });
  login = { host, port, user, password, database };
  const authority = await authorityFor(host);
  await serveCertificate(world.cloud.control.nubes.adminUrl(instanceId), authority);
  ca = authority.ca;
});
afterAll(() => world[Symbol.asyncDispose]());

/** With the variables of `link: { db }`. */
async function deploy(name: string, runtime: string, files: Record<string, string>, ca?: string) {
  const linked = pulumi.output(linkEnv({ db: { ...login, ca } }, { runtime }));
  const env = await new Promise((resolve) => linked.apply(resolve));
  await world.stack.up(`sless.Service ${name}`, { name, sourceDir: world.code(files), env });
  return async () => (await world.sless.call(name)).json;
}

const AUTHORITIES = ["no", "the right", "a wrong"];
const authorityOf = async (which: string) =>
  which === "no" ? undefined : which === "the right" ? ca : (await authorityFor(login.host)).ca;

test.concurrent.each(AUTHORITIES)("Postgres.js, with %s authority", async (which) => {
  const call = await deploy(
    `postgres-js-${AUTHORITIES.indexOf(which)}`,
    "nodejs20",
    {
      "package.json": JSON.stringify({ dependencies: { postgres: "3.4.7" } }),
      "handler.ts": `import postgres from "postgres";
${lineFor("Postgres.js")}
export const handle = () => sql\`${IS_ENCRYPTED}\`.catch((error) => error.message);`,
    },
    await authorityOf(which),
  );
  expect(await call()).toEqual(which === "a wrong" ? expect.stringMatching(/certificate/) : [{ ssl: true }]);
});

test.concurrent.each(AUTHORITIES)(
  "SQLAlchemy over asyncpg, request after request, with %s authority",
  async (which) => {
    const call = await deploy(
      `asyncpg-${AUTHORITIES.indexOf(which)}`,
      "python3.11",
      {
        "requirements.txt": "fastapi==0.120.0\nsqlalchemy[asyncio]==2.0.44\nasyncpg==0.30.0",
        "handler.py": `import os
from fastapi import FastAPI
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine
${lineFor("SQLAlchemy over asyncpg")}
app = FastAPI()
@app.get("/")
async def ask():
    try:
        async with engine.connect() as connection:
            return await connection.scalar(text("${IS_ENCRYPTED}"))
    except OSError as error:
        return str(error)`,
      },
      await authorityOf(which),
    );
    const expected = which === "a wrong" ? expect.stringContaining("CERTIFICATE_VERIFY_FAILED") : true;
    expect([await call(), await call()]).toEqual([expected, expected]);
  },
);

test.concurrent("the page's handler outlives an idle connection that the server ends", async () => {
  const files = filesIn("apps");
  const call = await deploy("pool", "nodejs20", {
    "package.json": files["api/package.json"],
    "notes.ts": files["api/handler.ts"],
    // Shows which process answers.
    "handler.ts": `import { handle as query } from "./notes";
export const handle = async (event) => ({ pid: process.pid, rows: await query(event) });`,
  });
  const client = new Client(connectionUrl(login));
  await client.connect();
  try {
    await client.query("CREATE TABLE notes AS SELECT 'a' AS text");
    const { pid } = await call();
    const ended = await client.query(
      "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE query = 'SELECT text FROM notes'",
    );
    expect(ended.rowCount).toBe(1);
    expect(await until(call, (reply) => reply?.rows)).toEqual({ pid, rows: [{ text: "a" }] });
  } finally {
    await client.end();
  }
});
