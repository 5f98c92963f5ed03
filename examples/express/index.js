const { HttpFunction } = require("pulumi-sless");

// The folder has no handler, so the `start` of its package.json runs.
const web = new HttpFunction("web", { sourceDir: "./web", probe: { path: "/health", expectStatus: 200 } });

exports.url = web.url;
