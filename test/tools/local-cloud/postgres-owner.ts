// A process that owns one server, for postgres.test.ts to end in various ways.
import { PostgresServers } from "../../../src/tools/local-cloud/postgres";

const servers = new PostgresServers();

void servers.start("tls").then((server) => {
  process.once("SIGINT", async () => {
    await server.createUser("late", "app_user");
    console.log("still served");
    await servers.stop();
  });
  console.log("ready");
});
