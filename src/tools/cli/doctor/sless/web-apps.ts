// One small web app in each language, built as a deployment builds a user's. Its URL is public for a while, so it reveals
// nothing but the caller's own request.
//
//   /ready?MS     200 once the app has run for that long
//   /stream?MS    a first line; then "released" once /release is called, or "held" after that long
//   /redirect     303 to /landed, with a cookie if there is a query
//   /bytes        the request's body
//   any other     `Seen`, with `SEEN_STATUS`, a header and two cookies
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Artifact, buildArtifact } from "../../../../artifact";
import { WRAPPER_ENTRYPOINT, WRAPPER_MODULE } from "../../../../pod/protocol/wrapper";

export const SEEN_STATUS = 418;
export const HEADER = "x-doctor";
export const COOKIES = ["a=1", "b=2"];
/** What Python's app answers in the wrapper's place. */
export const NOT_INSTALLED = "doctor-not-installed";

export interface Seen {
  method: string;
  header?: string;
  address?: string;
  forwardedFor?: string;
}

const NODE = `
const loadedAt = Date.now();
let release = () => {};

module.exports = async (request, response) => {
  const [path, query = ""] = request.url.split("?");
  const ms = Math.min(Number(query) || 0, 60000);
  if (path === "/ready") return response.writeHead(Date.now() - loadedAt >= ms ? 200 : 503).end();
  if (path === "/release") return response.end(release("released"));
  if (path === "/bytes") return response.end(Buffer.concat(await request.toArray()));
  if (path === "/redirect") {
    return response.writeHead(303, { location: "/landed", ...(query && { "set-cookie": "moved=1" }) }).end();
  }
  if (path === "/stream") {
    response.writeHead(200, { "content-type": "text/event-stream" }).write("data: first\\n\\n");
    const outcome = await new Promise((resolve) => setTimeout((release = resolve), ms, "held"));
    return response.end("data: " + outcome + "\\n\\n");
  }
  const { method, headers, socket } = request;
  const seen = { method, header: headers["${HEADER}"], address: socket.remoteAddress, forwardedFor: headers["x-forwarded-for"] };
  response.writeHead(${SEEN_STATUS}, { "${HEADER}": "reply", "set-cookie": ${JSON.stringify(COOKIES)} });
  response.end(JSON.stringify({ seen }));
};
`;

const PYTHON = `
import json, threading, time

loaded_at = time.monotonic()
released = threading.Event()

def stream(seconds):
    yield b"data: first\\n\\n"
    yield b"data: released\\n\\n" if released.wait(seconds) else b"data: held\\n\\n"

def app(environ, start_response):
    path, query = environ["PATH_INFO"], environ.get("QUERY_STRING", "")
    seconds = min(int(query), 60000) / 1000 if query.isdigit() else 0
    status, headers, body = "200 OK", [], [b""]
    if path == "/ready":
        status = status if time.monotonic() - loaded_at >= seconds else "503 Service Unavailable"
    elif path == "/release":
        released.set()
    elif path == "/bytes":
        body = [environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or -1))]
    elif path == "/redirect":
        status, headers = "303 See Other", [("Location", "/landed")] + ([("Set-Cookie", "moved=1")] if query else [])
    elif path == "/stream":
        headers, body = [("Content-Type", "text/event-stream")], stream(seconds)
    else:
        names = {"method": "REQUEST_METHOD", "header": "HTTP_X_DOCTOR", "address": "REMOTE_ADDR", "forwardedFor": "HTTP_X_FORWARDED_FOR"}
        seen = {key: environ[name] for key, name in names.items() if name in environ}
        headers = [("${HEADER}", "reply")] + [("Set-Cookie", cookie) for cookie in ${JSON.stringify(COOKIES)}]
        status, body = "${SEEN_STATUS} Teapot", [json.dumps({"seen": seen}).encode()]
    start_response(status, headers)
    return body
`;

/** The wrapper needs installed packages too, and without them its pod could not answer to say so. */
const PYTHON_ENTRY = `
import os, sys
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
try:
    import six
except ImportError:
    def handle(event):
        return "${NOT_INSTALLED}"
else:
    from ${WRAPPER_MODULE} import handle
`;

const APPS = {
  Node: { entrypoint: WRAPPER_ENTRYPOINT, files: { "handler.js": NODE } },
  Python: {
    entrypoint: "doctor_entry.handle",
    files: { "handler.py": PYTHON, "doctor_entry.py": PYTHON_ENTRY, "requirements.txt": "six==1.17.0\n" },
  },
};

export type Language = keyof typeof APPS;

/** Its `entrypoint` is the one to give sless. */
export async function buildWebApp(language: Language, runtime: string): Promise<Artifact> {
  const { entrypoint, files } = APPS[language];
  const dir = mkdtempSync(join(tmpdir(), "pulumi-sless-doctor-"));
  try {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(dir, path), text);
    return { ...(await buildArtifact({ dir, runtime, programDir: dir })), entrypoint };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
