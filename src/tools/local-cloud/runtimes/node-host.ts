/** Keeps ES module imports inside the function's folders. It runs on a loader thread. */
const importGuard = String.raw`
import { fileURLToPath } from "node:url";
let roots;
export const initialize = (data) => void (roots = data);
export async function resolve(specifier, context, next) {
  const found = await next(specifier, context);
  if (!found.url.startsWith("file:") || roots.some((root) => fileURLToPath(found.url).startsWith(root))) return found;
  throw Object.assign(new Error("Cannot find package '" + specifier + "'"), { code: "ERR_MODULE_NOT_FOUND" });
}`;

/** Stands in for the Node runtime's server.js. Its argument is `HostSettings`, with `libraries` and `guardsImports`. */
export const nodeHost = String.raw`
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const settings = JSON.parse(process.argv.pop());
const { libraries, guardsImports } = settings;
const roots = [process.cwd(), ...libraries].map((root) => root + path.sep);

// A real pod has nothing installed above its code, so a package found there must not make a handler work here.
const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (request, ...rest) {
  const found = resolveFilename.call(this, request, ...rest);
  if (!path.isAbsolute(found) || roots.some((root) => found.startsWith(root))) return found;
  throw Object.assign(new Error("Cannot find module '" + request + "'"), { code: "MODULE_NOT_FOUND" });
};
// The loader thread slows the start, so it runs only where there is something to keep out.
if (guardsImports) {
  Module.register("data:text/javascript," + encodeURIComponent(${JSON.stringify(importGuard)}), { data: roots });
}

async function load() {
  const entrypoint = process.env.SLESS_ENTRYPOINT || "handler.handle";
  const dot = entrypoint.lastIndexOf(".");
  const [stem, name] = [entrypoint.slice(0, dot), entrypoint.slice(dot + 1)];
  const file = [".js", ".mjs", ".cjs"].map((end) => path.resolve(stem + end)).find((file) => fs.existsSync(file));
  if (!file) throw new Error("Cannot find module '" + stem + ".js'");
  const exported = await import(pathToFileURL(file).href);
  const handler = exported[name] ?? exported.default?.[name];
  if (typeof handler !== "function") throw new Error(path.basename(file) + " exports no function '" + name + "'");
  return handler;
}

const exit = (code) => process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
const fail = (error) => (console.error(error), exit(1));
const readAll = async (stream) => Buffer.concat(await stream.toArray());
const jsonReply = (status, value) => [status, { "content-type": "application/json" }, JSON.stringify(value) ?? "null"];

async function runJob() {
  const event = JSON.parse(await readAll(process.stdin));
  const handler = await load();
  const result = JSON.stringify(await handler(event)) ?? "null";
  new (require("node:net").Socket)({ fd: 3, readable: false }).end(result, () => exit(0));
}

async function callInChild(event) {
  const args = [__filename, JSON.stringify({ libraries, guardsImports })];
  const child = require("node:child_process").spawn(process.execPath, args, { stdio: ["pipe", 1, 2, "pipe"] });
  child.stdin.on("error", () => {}).end(JSON.stringify(event));
  const result = await readAll(child.stdio[3]);
  if (result.length === 0) throw new Error("the handler's process failed");
  return JSON.parse(result);
}

function bodyEvent(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}

function awsEvent({ method, url, headers }, body, rich) {
  const [, path, search] = /^([^?]*)(.*)$/.exec(url);
  const query = new Map();
  for (const [key, value] of new URLSearchParams(search)) {
    query.set(key, rich && query.has(key) ? [query.get(key), value].flat() : value);
  }
  const isBase64Encoded = rich && !require("node:buffer").isUtf8(body);
  const text = body.toString(isBase64Encoded ? "base64" : "utf8");
  return { method, path, query: Object.fromEntries(query), headers, body: text, ...(rich && { isBase64Encoded }) };
}

function awsReply(value, rich) {
  const { statusCode: status, body, headers: own, isBase64Encoded } = Object(value);
  if (typeof status !== "number" || body === undefined) return jsonReply(200, value);
  if (!Number.isInteger(status) || status < 200 || status > 599) {
    throw new Error("the handler returned statusCode " + status + ", which is not from 200 to 599");
  }
  const isText = typeof body === "string";
  const headers = { "content-type": isText ? "text/plain; charset=UTF-8" : "application/json" };
  for (const [name, values] of Object.entries(own ?? {})) {
    headers[name.toLowerCase()] = rich ? [values].flat().map(String) : String(values);
  }
  for (const framing of ["content-length", "transfer-encoding", "connection"]) delete headers[framing];
  if ([204, 205, 304].includes(status)) return [status, headers, ""];
  if (rich && isBase64Encoded === true) return [status, headers, Buffer.from(String(body), "base64")];
  return [status, headers, isText ? body : JSON.stringify(body)];
}

async function serve() {
  const { port, event, loads } = settings;
  // SIGTERM does not end a container's first process. This one goes after a second, and not the whole grace period.
  process.on("SIGTERM", () => setTimeout(() => process.exit(0), 1000));
  let handler = loads === "in-child" ? callInChild : undefined;
  if (loads === "before-listen") handler = await load();

  async function answer(request) {
    if (!handler) return jsonReply(503, { error: "the handler is still loading" });
    if (request.headers["user-agent"]?.startsWith("kube-probe/")) return jsonReply(200, { status: "ok" });
    const body = await readAll(request);
    if (event === "body") return jsonReply(200, await handler(bodyEvent(body)));
    return awsReply(await handler(awsEvent(request, body, event === "aws")), event === "aws");
  }

  const server = require("node:http").createServer((request, response) => {
    const send = ([status, headers, body]) => {
      response.statusCode = status;
      for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
      response.end(body);
    };
    answer(request)
      .then(send)
      .catch((error) => {
        console.error(error);
        send(jsonReply(event === "body" ? 200 : 500, { error: String(error?.message || error) }));
      });
  });
  await new Promise((resolve) => server.listen(port, "127.0.0.1", resolve));
  handler ??= await load();
}

(settings.port ? serve() : runJob()).catch(fail);
`;
