// The apps of the row `http`. Each answers /hello, counts the bytes of /up, and sends 200 MB at /down.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { execa, type ResultPromise } from "execa";
import { unzipSync } from "fflate";
import { buildArtifact } from "../../src/artifact";
import { ROUTE_VARIABLE } from "../../src/pod/protocol/wrapper";
import { quietPort } from "../../src/tools/local-cloud/base/listen";
import { send } from "../pod/server/client";
import { until } from "../support/until";

interface HttpApp {
  files: Record<string, string>;
  /** How a team would serve it without a platform. */
  direct: string;
  /** Whether the pod runs that same command, and does not load the app. */
  command?: true;
  streams?: false;
}

export interface Running {
  port: number;
  pid: number;
}

/** What a call has once it has passed the ingress and the /fn proxy. */
export const VIA_PROXY = {
  host: "api.sless-fn-team.svc.cluster.local:8080",
  "user-agent": "bench",
  accept: "*/*",
  "x-forwarded-for": "192.0.2.1",
  "x-forwarded-host": "sless.test",
  "x-forwarded-proto": "https",
};

const BLOCKS = "function* () { for (let i = 0; i < 3200; i++) yield Buffer.alloc(65536); }";
const express = {
  "package.json": '{ "dependencies": { "express": "5.1.0" } }',
  "handler.js": `module.exports = require("express")()
  .get("/hello", (req, res) => res.json({ hello: "world" }))
  .post("/up", async (req, res) => { let size = 0; for await (const chunk of req) size += chunk.length; res.json(size); })
  .get("/down", (req, res) => require("node:stream/promises").pipeline(${BLOCKS}, res));`,
  "serve.js": 'require("./handler").listen(process.env.PORT, "127.0.0.1");',
};
const hono = {
  "package.json": '{ "dependencies": { "hono": "4.13.28", "@hono/node-server": "^2.1.13" } }',
  "handler.js": `module.exports = new (require("hono").Hono)()
  .get("/hello", (c) => c.json({ hello: "world" }))
  .post("/up", async (c) => { let size = 0; for await (const chunk of c.req.raw.body) size += chunk.length; return c.json(size); })
  .get("/down", (c) => c.body(ReadableStream.from((${BLOCKS})())));`,
  "serve.js":
    'require("@hono/node-server").serve({ fetch: require("./handler").fetch, port: process.env.PORT, hostname: "127.0.0.1" });',
};
const plain = {
  "handler.js": 'exports.handle = async (event) => ({ hello: "world" });',
  "serve.js": `const { handle } = require("./handler");
require("node:http").createServer(async (req, res) => {
  const text = JSON.stringify(await handle({ method: req.method, path: req.url, headers: req.headers }));
  res.writeHead(200, { "content-type": "application/json", "content-length": text.length }).end(text);
}).listen(process.env.PORT, "127.0.0.1");`,
};
const flask = {
  "requirements.txt": "flask==3.1.2\ngunicorn==23.0.0\n",
  "handler.py": `from flask import Flask, request
app = Flask(__name__)
@app.get("/hello")
def hello(): return {"hello": "world"}
@app.post("/up")
def up(): return str(sum(map(len, iter(lambda: request.stream.read(65536), b""))))
@app.get("/down")
def down(): return (bytes(65536) for _ in range(3200))`,
};
const fastapi = {
  "requirements.txt": "fastapi==0.120.0\nuvicorn[standard]==0.38.0\n",
  "handler.py": `from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
app = FastAPI()
@app.get("/hello")
async def hello(): return {"hello": "world"}
@app.post("/up")
async def up(request: Request): return sum([len(chunk) async for chunk in request.stream()])
@app.get("/down")
async def down(): return StreamingResponse(bytes(65536) for _ in range(3200))`,
};
const GUNICORN = "gunicorn --bind 127.0.0.1:$PORT handler:app";
const UVICORN = "uvicorn --port $PORT --no-access-log handler:app";

export const HTTP_APPS: Record<string, HttpApp> = {
  "A plain handler": { files: plain, direct: "node serve.js", streams: false },
  Hono: { files: hono, direct: "node serve.js" },
  Express: { files: express, direct: "node serve.js" },
  "Express by command": { files: express, direct: "node serve.js", command: true },
  Flask: { files: flask, direct: GUNICORN },
  "Flask by command": { files: flask, direct: GUNICORN, command: true },
  FastAPI: { files: fastapi, direct: UVICORN },
  "FastAPI by command": { files: fastapi, direct: UVICORN, command: true },
};

/** The least that a runtime does: it loads the entrypoint, and listens. */
const RUNTIMES = {
  node: `node -e 'require("./sless_entry.js"); http.createServer().listen(process.env.PORT, "127.0.0.1")'`,
  python: `python -c 'import http.server as h, os, sless_entry
h.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), h.BaseHTTPRequestHandler).serve_forever()'`,
};

function write(dir: string, files: Record<string, string | Uint8Array>): void {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), contents);
  }
}

/** Installs the app's upload, and starts it both ways. */
export async function servers({ files, direct, command }: HttpApp) {
  const cwd = mkdtempSync(join(tmpdir(), "sless-bench-"));
  write(cwd, files);
  write(cwd, unzipSync((await buildArtifact({ dir: cwd, command: command && direct })).zip()));
  const isPython = "handler.py" in files;
  if (isPython)
    await execa({ cwd, shell: true })`python3.11 -m venv .venv && .venv/bin/pip install -r requirements.txt`;
  else if ("package.json" in files) await execa({ cwd })`npm install --no-audit --no-fund --prefer-offline`;

  const started: ResultPromise[] = [];
  const start = async (line: string): Promise<Running> => {
    const port = await quietPort();
    const PATH = join(cwd, ".venv/bin") + delimiter + process.env.PATH;
    const env = {
      PATH,
      PORT: String(port),
      NODE_ENV: "production",
      [ROUTE_VARIABLE]: "https://sless.test/fn/team/api",
    };
    const server = execa("/bin/sh", ["-c", `exec ${line}`], { cwd, env, stdio: "ignore", reject: false });
    started.push(server);
    const hello = () => send(`http://127.0.0.1:${port}/hello`, { headers: VIA_PROXY }).catch(() => undefined);
    await until(hello, (reply) => reply?.status === 200);
    return { port, pid: server.pid! };
  };
  return {
    direct: await start(direct),
    wrapped: await start(isPython ? RUNTIMES.python : RUNTIMES.node),
    async [Symbol.asyncDispose]() {
      await Promise.all(started.map((server) => (server.kill(), server)));
      rmSync(cwd, { recursive: true });
    },
  };
}
