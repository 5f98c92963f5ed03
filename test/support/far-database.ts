// A PostgreSQL server, and a local cloud behind a buffering proxy, through which the real way to it can be opened.
import { Client } from "pg";
import { startLocalCloud } from "../../src/tools/local-cloud";
import { PostgresServers } from "../../src/tools/local-cloud/postgres";
import { Way } from "../../src/tools/stack/data/way";
import { Deployed } from "../../src/tools/stack/deployed";
import { settingsFrom } from "../../src/tools/stack/settings";
import { startBufferingProxy } from "./buffering-proxy";

export async function startFarDatabase() {
  const [cloud, servers] = [await startLocalCloud(), new PostgresServers()];
  const server = await servers.start("tls");
  const proxy = await startBufferingProxy(cloud.env.SLESS_ENDPOINT);
  const stack = new Deployed([], settingsFrom({}, { ...cloud.env, SLESS_ENDPOINT: proxy.url }));
  const address = { host: "127.0.0.1", port: server.port };
  let count = 0;
  const ask = async (login: object, text: string) => {
    const client = new Client({ ...login, ...address, ssl: { rejectUnauthorized: false } }).on("error", () => {});
    await client.connect();
    return [await client.query({ text, rowMode: "array" }).finally(() => client.end())].flat().at(-1)!.rows.flat();
  };
  return {
    cloud,
    proxy,
    address,
    ask,
    admin: { database: "postgres", user: "postgres", password: server.adminPassword },
    open: (options = {}) => Way.open(address, { through: { stack, site: undefined }, ...options }),
    async newDatabase(sql = "") {
      const [database, user] = [`База ${++count}`, `owner${count}`];
      const login = { database, user, password: await server.createUser(user, "ddl_user") };
      await server.createDatabase(database, user);
      if (sql) await ask(login, sql);
      return login;
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([proxy[Symbol.asyncDispose](), cloud.stop(), servers.stop()]);
    },
  };
}

export type FarDatabase = Awaited<ReturnType<typeof startFarDatabase>>;
