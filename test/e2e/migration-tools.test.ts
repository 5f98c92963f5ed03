// Real Alembic, Knex, Sequelize and TypeORM, each a development dependency. Django's is in test/docs/django.test.ts.
import { expect, test } from "vitest";
import { startProject } from "../support/engine";
import { query } from "../support/habits";

const manifest = (devDependencies: object, scripts = {}) =>
  JSON.stringify({ scripts, dependencies: { pg: "8.16.3" }, devDependencies });
const knex = (sql: string) => `exports.up = (db) => db.raw(${JSON.stringify(sql)}); exports.down = () => {};`;
const files = {
  "alembic/requirements.txt": "psycopg2-binary==2.9.10\n",
  "alembic/requirements-dev.txt": "-r requirements.txt\nalembic==1.16.5\n",
  "alembic/alembic.ini": "[alembic]\nscript_location = migrations\n",
  "alembic/migrations/env.py": `import os, sqlalchemy
from alembic import context
with sqlalchemy.create_engine(os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg2:")).begin() as connection:
    context.configure(connection=connection)
    context.run_migrations()`,
  "alembic/migrations/versions/a.py": `from alembic import op
revision, down_revision = "a", None
def upgrade(): op.execute("CREATE TABLE notes (body text)")`,

  "knex/package.json": manifest({ knex: "3.1.0" }, { migrate: "knex migrate:latest" }),
  "knex/knexfile.js": 'module.exports = { client: "pg", connection: process.env.DATABASE_URL };',
  "knex/migrations/1_notes.js": knex("CREATE TABLE notes (body text)"),
  "knex/handler.js": 'exports.handle = () => "v1";',

  "sequelize/package.json": manifest({ sequelize: "6.37.7", "sequelize-cli": "6.6.3" }),
  "sequelize/config/config.json": JSON.stringify({
    production: { use_env_variable: "DATABASE_URL", dialect: "postgres" },
  }),
  "sequelize/migrations/1-notes.js": 'exports.up = (db, { TEXT }) => db.createTable("notes", { body: TEXT });',

  "typeorm/package.json": manifest({
    typeorm: "0.3.27",
    "ts-node": "10.9.2",
    typescript: "5.9.3",
    "@types/node": "20.19.19",
  }),
  "typeorm/tsconfig.json": JSON.stringify({
    compilerOptions: { target: "es2022", module: "commonjs" },
    "ts-node": { transpileOnly: true },
  }),
  "typeorm/source.ts": `import { DataSource } from "typeorm";
export default new DataSource({ type: "postgres", url: process.env.DATABASE_URL, migrations: ["migrations/*.ts"] });`,
  "typeorm/migrations/1.ts": `import type { QueryRunner } from "typeorm";
export class Notes1700000000000 { up = (runner: QueryRunner) => runner.query("CREATE TABLE notes (body text)"); }`,

  "seed.sql": "INSERT INTO notes VALUES ('seeded');",
};
const program = `
const commands = {
  alembic: "alembic upgrade head",
  knex: "npm run migrate",
  sequelize: "npx sequelize-cli db:migrate",
  typeorm: "typeorm-ts-node-commonjs migration:run -d source.ts",
};
const postgres = new nubes.Postgres("main");
for (const [name, command] of Object.entries(commands)) {
  const database = new Database(name, { postgres });
  const schema = new Migrations(name, { database, sourceDir: name, command, seed: "seed.sql" });
  exports[name] = database.url;
  if (name !== "knex") continue;
  exports.url = new HttpFunction("api", { sourceDir: name, link: { db: schema } }).url;
  new DatabaseLogin("reader", { database, access: "read" });
}`;

test("each tool migrates before the seed, and runs again for new code, which a function gets only after that", async () => {
  const { project, count } = await startProject({ program, files });
  await project.up("-c", "sless:throwaway=true");
  const { url, ...databases } = await project.outputs();
  expect(Object.keys(databases)).toHaveLength(4);
  for (const one of Object.values<string>(databases))
    expect(await query(one, "TABLE notes")).toEqual([{ body: "seeded" }]);
  await project.up("--expect-no-changes");

  project.write({
    "knex/migrations/2.js": knex("ALTER TABLE no_such ADD n int"),
    "knex/handler.js": 'exports.handle = () => "v2";',
  });
  const failure = await project.fails("up", "--yes", "--skip-preview");
  expect(failure).toMatch(/relation "no_such" does not exist[^]*The command exited with code 1/);
  expect(await (await fetch(url)).json()).toBe("v1");

  const opening =
    "ALTER TABLE notes ADD n int; CREATE FUNCTION wipe() RETURNS void SECURITY DEFINER LANGUAGE sql AS 'DELETE FROM notes'";
  project.write({ "knex/migrations/2.js": knex(opening) });
  expect(await project.fails("up", "--yes", "--skip-preview")).toContain(
    "REVOKE EXECUTE ON FUNCTION public.wipe() FROM PUBLIC",
  );
  expect(await (await fetch(url)).json()).toBe("v1");

  const jobs = count("job");
  project.write({ "knex/migrations/3.js": knex("REVOKE EXECUTE ON FUNCTION wipe FROM PUBLIC") });
  await project.up();
  expect([await (await fetch(url)).json(), await query(databases.knex, "TABLE notes")]).toEqual([
    "v2",
    [{ body: "seeded", n: null }],
  ]);
  expect(count("job") - jobs).toBe(2);
});
