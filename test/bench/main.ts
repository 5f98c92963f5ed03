// `npm run bench`. docs/performance.md has the method.
import Module from "node:module";

// tsx would compile execa to CommonJS, which cannot load its dependencies. Node's own loader takes it as it is.
void import("execa").then((exports) => {
  const id = require.resolve("execa");
  require.cache[id] = Object.assign(new Module(id), { exports, loaded: true });
  return import("./run");
});
