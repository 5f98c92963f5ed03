import { declared, type Stack } from "./stack";

export const SECRET = "chaos-secret-7f3a9c41e8b2";

/** It reads what to declare from stack.json. */
export const PROGRAM = `
const stack = require("./stack.json");
const declared = (...parts) => parts.filter((part) => part.declared);
const SECRET = pulumi.secret(${JSON.stringify(SECRET)});
// Short, so that a wait that can never end fails the round.
const timeouts = { create: "2m", update: "2m", delete: "2m" };

const adopt = require("./adopt.json");
const { name, memoryMb, onDelete } = stack.instance;
const postgres = new nubes.Postgres("pg", { name, memoryMb, onDelete, timeouts, ...adopt.pg });
for (const { key, name, role } of declared(...stack.users)) {
  new nubes.PostgresUser(key, { instanceId: postgres.id, name, role, timeouts, ...adopt[key] });
}
const [database] = declared(...stack.databases).map(
  ({ key, name, owner, onDelete }) => new Database(key, { postgres, name, owner, onDelete, timeouts, ...adopt[key] }),
);
const schema = new Migrations("schema", { database, dir: "migrations", timeouts });
const { declared: hasLogin, version } = stack.login;
const db = hasLogin ? new DatabaseLogin("app", { database: schema, access: "write", version, timeouts }) : schema;

const argsOf = ({ key, name, setting }) => ({ name, sourceDir: key, env: { SETTING: setting, SECRET }, timeouts });
for (const fn of declared(...stack.functions)) {
  const args = { ...argsOf(fn), link: { db } };
  if (fn.schedule) new CronFunction(fn.key, { ...args, schedule: fn.schedule });
  else new HttpFunction(fn.key, args);
}
if (stack.service.declared) new sless.Service("web", argsOf(stack.service));

const worker = new sless.Function("worker", { sourceDir: "worker", timeouts });
if (stack.job.declared) {
  const { name, run } = stack.job;
  new sless.Job("task", { name, function: worker.name, event: { run, SECRET }, timeouts });
}
`;

/**
 * A half that ran twice would leave two rows. The pause gives a kill time to land between the halves, and the file loses
 * its connection there once if a sequence has its name. Every other file cannot be one transaction.
 */
const sqlOf = (n: number) => `
  CREATE TABLE IF NOT EXISTS steps (n int);
  INSERT INTO steps VALUES (${2 * n - 1});
  ${n % 2 === 0 ? `CREATE INDEX CONCURRENTLY IF NOT EXISTS steps_${n} ON steps (n);` : ""}
  SELECT pg_sleep(0.1);
  SELECT pg_terminate_backend(pg_backend_pid()) WHERE nextval(to_regclass('cut_${n}')) = 1;
  INSERT INTO steps VALUES (${2 * n});`;

export function filesOf(stack: Stack): Record<string, string> {
  const handlers = declared(...stack.functions, stack.service).map(({ key, code }) => [
    `${key}/handler.js`,
    `exports.handle = async () => {
      const { SETTING, SECRET, PGUSER, PGPASSWORD } = process.env;
      return { code: ${code}, setting: Number(SETTING), secret: SECRET, user: PGUSER, password: PGPASSWORD };
    };`,
  ]);
  const migrations = Array.from({ length: stack.migrations }, (_, i) => [`migrations/${i + 1}_step.sql`, sqlOf(i + 1)]);
  return {
    "stack.json": JSON.stringify(stack),
    "worker/handler.js": "exports.handle = async (event) => { console.log(`run ${event.run}`); return event; };",
    ...Object.fromEntries([...handlers, ...migrations]),
  };
}
