// What `Database` and `HttpFunction` do, spelled out. See ../app for the short form.
const { nubes, sless } = require("pulumi-sless");

const instance = new nubes.Postgres("notes");
const user = new nubes.PostgresUser("writer", { instanceId: instance.id });
const database = new nubes.PostgresDatabase("notes", { instanceId: instance.id, owner: user.name });

const notes = new sless.Function("notes", {
  sourceDir: "./notes",
  env: {
    PGHOST: instance.host,
    PGPORT: instance.port.apply(String),
    PGDATABASE: database.name,
    PGUSER: user.name,
    PGPASSWORD: user.password,
    // TLS, with a certificate that the server signed itself.
    PGSSLMODE: "no-verify",
  },
});
const route = new sless.Trigger("notes", { function: notes.name, type: "http" });

exports.url = route.url;
