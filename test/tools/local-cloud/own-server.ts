/**
 * A Node handler that answers its pod's requests itself, the kubelet's too, as the wrapper does. `source` is the body of a
 * function that is given `server`, and returns the listener.
 */
export const ownServer = (source: string) => ({
  "handler.js": `
    const http = require("http");
    const createServer = http.createServer;
    http.createServer = () => {
      const server = createServer();
      return server.on("request", (() => {${source}})());
    };
    exports.handle = () => null;`,
});
