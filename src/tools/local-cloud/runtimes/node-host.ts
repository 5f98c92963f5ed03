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

/** The program around a Node handler; `HandlerProcess` describes what it speaks. Its argument is the libraries' folder. */
export const nodeHost = String.raw`
const fs = require("node:fs");
const Module = require("node:module");
const net = require("node:net");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const roots = [process.cwd(), ...process.argv.splice(2)].map((root) => root + path.sep);

// A real pod has nothing installed above its code, so a package found there must not make a handler work here.
const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (request, ...rest) {
  const found = resolveFilename.call(this, request, ...rest);
  if (!path.isAbsolute(found) || roots.some((root) => found.startsWith(root))) return found;
  throw Object.assign(new Error("Cannot find module '" + request + "'"), { code: "MODULE_NOT_FOUND" });
};
// The loader thread slows the start, so it runs only where there is something to keep out.
if (module.paths.some((dir) => fs.existsSync(dir))) {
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

const channel = new net.Socket({ fd: 3 });
// Newer versions of readline end a line at these two as well, and JSON.stringify leaves them as they are.
const escaped = (json) => json.replace(/[\u2028\u2029]/g, (end) => "\\u" + end.charCodeAt(0).toString(16));
const send = (message) => channel.write(escaped(JSON.stringify(message)) + "\n");
const exit = (code) => process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
channel.on("error", () => exit(0)).on("end", () => exit(0));

async function serve(handler, line) {
  const { id, event } = JSON.parse(line);
  try {
    send({ id, value: await handler(event) });
  } catch (error) {
    console.error(error);
    send({ id, error: String(error?.message || error) });
  }
}

load().then(
  (handler) => {
    let partial = "";
    channel.setEncoding("utf8").on("data", (text) => {
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop();
      for (const line of lines) serve(handler, line);
    });
    send({ id: 0 });
  },
  (error) => {
    console.error(error);
    exit(1);
  },
);
`;
