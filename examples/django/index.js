const pulumi = require("@pulumi/pulumi");
const { Database, HttpFunction, Migrations } = require("pulumi-sless");

const env = { SECRET_KEY: new pulumi.Config().requireSecret("secretKey") };

const db = new Database("site", { mask: "./mask.sql" });
const schema = new Migrations("schema", {
  database: db,
  sourceDir: "./web",
  command: "python manage.py migrate --no-input",
  env,
});
// The `web` line of its Procfile starts it.
const web = new HttpFunction("web", { sourceDir: "./web", link: { db: schema }, env });

exports.url = web.url;
