// Before the first `pulumi up`:
//   pulumi config set --secret secretKey "$(openssl rand -hex 32)"
//   pulumi config set --secret adminPassword
const pulumi = require("@pulumi/pulumi");
const { Database, HttpFunction } = require("pulumi-sless");

const config = new pulumi.Config();
const db = new Database("site");

// The folder has no handler, so the `web` line of its Procfile runs.
const web = new HttpFunction("web", {
  sourceDir: "./web",
  link: { db },
  env: { SECRET_KEY: config.requireSecret("secretKey"), ADMIN_PASSWORD: config.requireSecret("adminPassword") },
  probe: { expectStatus: 200 },
});

exports.url = web.url;
