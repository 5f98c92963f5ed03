// The site of table.ts, in each way that Python code is served.
import type { Site } from "./table";

const SHARED = `
import hashlib, json, os, threading, time
gate = threading.Event()
BLOCK = bytes(range(256)) * 256
def reply_of(query): return json.loads(bytes.fromhex(query))
def blocks(left):
    for start in range(0, left, len(BLOCK)): yield BLOCK[: left - start]
def events():
    gate.clear()
    yield b"data: one\\n\\n"
    gate.wait()
    yield b"data: two\\n\\n"
def breaking():
    yield b"the first part"
    time.sleep(0.05)
    raise ValueError("planned failure")
class Body:
    def __init__(self): self.hash, self.size = hashlib.sha256(), 0
    def add(self, chunk):
        self.hash.update(chunk)
        self.size += len(chunk)
    def describe(self, headers):
        names = [name.lower() for name in headers.keys()]
        url = os.environ["FUNCTION_URL"]
        return dict(cookie=headers.get("cookie"), names=names, url=url, size=self.size, sha256=self.hash.hexdigest())`;

const flask = (address: string) => `
from flask import Flask, Response, request
import shared
app = Flask(__name__)
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
query = lambda: request.query_string.decode()
@app.route("/seen", methods=METHODS)
@app.route("/seen/<path:rest>", methods=METHODS)
def seen(rest=""):
    body = shared.Body()
    while chunk := request.stream.read(65536): body.add(chunk)
    where = dict(host=request.host, scheme=request.scheme, prefix=request.script_root, address=${address})
    return dict(body.describe(request.headers), method=request.method, path=request.path, query=query(), **where)
class AsWritten(Response):
    def get_wsgi_headers(self, environ): return self.headers
@app.route("/reply", methods=METHODS)
def reply():
    given = shared.reply_of(query())
    return AsWritten("the app's own body", given["status"], given["headers"])
@app.get("/bytes")
def count(): return Response(shared.blocks(int(query())), headers={"content-length": query()})
@app.get("/events")
def events(): return Response(shared.events(), mimetype="text/event-stream")
@app.get("/release")
def release(): return [shared.gate.set()]
@app.get("/say")
def say(): return [print(query())]
@app.get("/fail")
def fail(): raise ValueError("planned failure")
@app.get("/break")
def broken(): return Response(shared.breaking())`;

const FASTAPI = `
from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.responses import StreamingResponse
import shared
app = FastAPI()
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
query = lambda request: request.scope["query_string"].decode()
@app.api_route("/seen{rest:path}", methods=METHODS)
async def seen(request: Request, rest: str):
    body = shared.Body()
    async for chunk in request.stream(): body.add(chunk)
    url, prefix = request.url, request.scope["root_path"]
    where = dict(host=url.netloc, scheme=url.scheme, prefix=prefix, address=request.client.host)
    return dict(body.describe(request.headers), method=request.method, path="/seen" + rest, query=query(request), **where)
@app.api_route("/reply", methods=METHODS)
def reply(request: Request):
    given = shared.reply_of(query(request))
    response = Response("the app's own body", given["status"])
    for name, value in given["headers"]: response.headers.append(name, value)
    return response
@app.api_route("/bytes", methods=["GET", "HEAD"])
def count(request: Request): return StreamingResponse(shared.blocks(int(query(request))), headers={"content-length": query(request)})
@app.get("/events")
def events(): return StreamingResponse(shared.events(), media_type="text/event-stream")
@app.get("/release")
def release(): shared.gate.set()
@app.get("/say")
def say(request: Request): print(query(request))
@app.get("/fail")
def fail(): raise ValueError("planned failure")
@app.get("/break")
def broken(): return StreamingResponse(shared.breaking())
@app.websocket("/socket")
async def echo(socket: WebSocket):
    await socket.accept()
    async for text in socket.iter_text(): await socket.send_text(text)`;

/** Tests that share one of these share its installation. */
export const NEEDS = {
  flask: { "requirements.txt": "flask==3.1.2\ngunicorn==23.0.0" },
  fastapi: { "requirements.txt": "fastapi==0.120.0" },
};

export const PYTHON_SITES: Record<string, Site> = {
  "a Flask app": { files: { ...NEEDS.flask, "shared.py": SHARED, "handler.py": flask("request.remote_addr") } },

  "a FastAPI app": { hasSockets: true, files: { ...NEEDS.fastapi, "shared.py": SHARED, "handler.py": FASTAPI } },

  "Flask under gunicorn": {
    command: "gunicorn --threads 4 web:app",
    files: { ...NEEDS.flask, "shared.py": SHARED, "web.py": flask('request.headers["x-forwarded-for"]') },
  },

  "FastAPI under uvicorn": {
    hasSockets: true,
    command: "uvicorn web:app --port $PORT --no-access-log",
    files: { ...NEEDS.fastapi, "shared.py": SHARED, "web.py": FASTAPI },
  },
};
