const { sless } = require("pulumi-sless");

const greeter = new sless.Service("greeter", {
  sourceDir: "./greeter",
  probe: { path: "/health", expectStatus: 200 },
});

exports.url = greeter.url;
