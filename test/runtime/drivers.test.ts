// The lines that docs/apps.md prints, run as they stand against a real server with a self-signed certificate.
import { Client } from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connectionUrl, sslMode } from "../../components/app/connection";
import { filesIn, page } from "../docs/pages";
import { startWorld, type World } from "../support/direct";
import { until } from "../support/until";

const lineFor = (driver: string) => RegExp(`^\\| ${driver} +\\| \`(.*)\``, "m").exec(page("docs/apps.md"))![1];
const IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

let world: World;
let login: any;

beforeAll(async () => {
  world = await startWorld();
  const { id: instanceId, host, port } = await world.stack.up("nubes.Postgres main", {});
  const { name: user, password } = await world.stack.up("nubes.PostgresUser app", { instanceId, role: "ddl_user" });
  const { name: database } = await world.stack.up("nubes.PostgresDatabase shop", { instanceId, owner: user });
  login = { host, port, user, password, database };
});
afterAll(() => world[Symbol.asyncDispose]());

/** With the variables of `link: { db }`. */
async function deploy(name: string, runtime: string, files: Record<string, string>) {
  const { host: PGHOST, port: PGPORT, user: PGUSER, password: PGPASSWORD, database: PGDATABASE } = login;
  const defaults = { PGHOST, PGPORT, PGUSER, PGPASSWORD, PGDATABASE, PGSSLMODE: sslMode(runtime) };
  const env = { ...defaults, DB_URL: connectionUrl(login, runtime) };
  await world.stack.up(`sless.Service ${name}`, { name, sourceDir: world.code(files), env });
  return async () => (await world.sless.call(name)).json;
}

test.concurrent("Postgres.js connects", async () => {
  const call = await deploy("postgres-js", "nodejs20", {
    "package.json": JSON.stringify({ dependencies: { postgres: "3.4.7" } }),
    "handler.ts": `import postgres from "postgres";
${lineFor("Postgres.js")}
export const handle = () => sql\`${IS_ENCRYPTED}\`;`,
  });
  expect(await call()).toEqual([{ ssl: true }]);
});

test.concurrent("SQLAlchemy over asyncpg connects, and its pool serves request after request", async () => {
  const call = await deploy("asyncpg", "python3.11", {
    "requirements.txt": "fastapi==0.120.0\nsqlalchemy[asyncio]==2.0.44\nasyncpg==0.30.0",
    "handler.py": `import os
from fastapi import FastAPI
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine
${lineFor("SQLAlchemy over asyncpg")}
app = FastAPI()
@app.get("/")
async def ask():
    async with engine.connect() as connection:
        return await connection.scalar(text("${IS_ENCRYPTED}"))`,
  });
  expect([await call(), await call()]).toEqual([true, true]);
});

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
