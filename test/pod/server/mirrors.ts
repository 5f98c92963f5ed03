// The same app by each standard. It describes its request in `x-seen`, and answers as the header `x-reply` says.

const NODE = `
const seen = (method, url, headers, body) => {
  const { pathname, searchParams } = new URL(url, "http://any");
  const described = [method, pathname, [...searchParams], headers.filter(([name]) => name.startsWith("x-my-")), body.toString("hex")];
  return ["x-seen", Buffer.from(JSON.stringify(described)).toString("hex")];
};
const replyOf = (order) => JSON.parse(Buffer.from(order, "hex"));`;

const PYTHON = `
import json
from urllib.parse import parse_qsl
def seen(method, path, query, headers, body):
    described = [method, path, parse_qsl(query, True), [pair for pair in headers if pair[0].startswith("x-my-")], body.hex()]
    return ("x-seen", json.dumps(described).encode().hex())
def reply_of(order): return json.loads(bytes.fromhex(order))`;

/** `serve` runs the app on an ordinary server of its standard, at the port in PORT. */
export const MIRRORS = {
  "a Node listener": {
    files: {
      "handler.js": `${NODE}
module.exports = async (req, res) => {
  const { status, headers, body } = replyOf(req.headers["x-reply"]);
  const bytes = await require("node:stream/consumers").buffer(req);
  res.writeHead(status, [...headers, seen(req.method, req.url, Object.entries(req.headers), bytes)].flat()).end(Buffer.from(body, "hex"));
};`,
    },
    serve: ["node", "-e", 'http.createServer(require("./handler.js")).listen(process.env.PORT, "127.0.0.1")'],
  },

  "a fetch handler": {
    files: {
      "handler.js": `${NODE}
exports.fetch = async (request) => {
  const { status, headers, body } = replyOf(request.headers.get("x-reply"));
  const described = seen(request.method, request.url, [...request.headers], Buffer.from(await request.arrayBuffer()));
  return new Response(body ? Buffer.from(body, "hex") : null, { status, headers: [...headers, described] });
};`,
    },
    serve: [
      ...["node", "-e"],
      `require(${JSON.stringify(require.resolve("@hono/node-server"))})
        .serve({ ...require("./handler.js"), port: process.env.PORT, hostname: "127.0.0.1" })`,
    ],
  },

  WSGI: {
    files: {
      "handler.py": `${PYTHON}
def app(environ, start):
    reply = reply_of(environ["HTTP_X_REPLY"])
    headers = [(name[5:].lower().replace("_", "-"), value) for name, value in environ.items() if name.startswith("HTTP_")]
    body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
    described = seen(environ["REQUEST_METHOD"], environ["PATH_INFO"], environ["QUERY_STRING"], headers, body)
    start(f"{reply['status']} Any", [*map(tuple, reply["headers"]), described])
    return [bytes.fromhex(reply["body"])]`,
    },
    serve: [
      ...["python3", "-c"],
      `import handler, os, wsgiref.simple_server as s
s.make_server("127.0.0.1", int(os.environ["PORT"]), handler.app).serve_forever()`,
    ],
  },

  ASGI: {
    files: {
      "handler.py": `${PYTHON}
async def app(scope, receive, send):
    assert scope["type"] == "http"
    headers = [(name.decode(), value.decode()) for name, value in scope["headers"]]
    reply, body, more = reply_of(dict(headers)["x-reply"]), b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body")
    described = seen(scope["method"], scope["path"], scope["query_string"].decode(), headers, body)
    fields = [(name.encode(), value.encode()) for name, value in [*reply["headers"], described]]
    await send({"type": "http.response.start", "status": reply["status"], "headers": fields})
    await send({"type": "http.response.body", "body": bytes.fromhex(reply["body"])})`,
    },
    needs: "uvicorn==0.38.0",
    serve: ["sh", "-c", 'exec python3 -m uvicorn --host 127.0.0.1 --port "$PORT" handler:app'],
  },
};
