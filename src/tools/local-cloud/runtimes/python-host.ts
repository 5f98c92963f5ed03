/** Stands in for the Python runtime's server.py. Its argument is `HostSettings`. */
export const pythonHost = String.raw`
import importlib, json, os, sys, threading, types

settings = json.loads(sys.argv.pop())
sys.path[0] = os.getcwd()
handler = None


def load():
    global handler
    module, _, name = os.environ.get("SLESS_ENTRYPOINT", "handler.handle").rpartition(".")
    handler = getattr(importlib.import_module(module.replace("/", ".")), name)


def call(event):
    value = handler(event)
    return importlib.import_module("asyncio").run(value) if isinstance(value, types.CoroutineType) else value


def to_json(value):
    return json.dumps(value, allow_nan=False, separators=(",", ":"), ensure_ascii=False).encode(errors="backslashreplace")


def end(code):
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def or_exit(work):
    try:
        work()
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        end(stop.code if isinstance(stop.code, int) else int(stop.code is not None))
    except BaseException:
        sys.excepthook(*sys.exc_info())
        end(1)


def run_job():
    descriptor = settings.get("descriptor", 3)
    os.set_inheritable(descriptor, False)
    event = json.load(sys.stdin.buffer)
    load()
    result = to_json(call(event))
    with open(descriptor, "wb") as results:
        results.write(result)
    end(0)


def call_in_child(event):
    import subprocess

    ours, theirs = os.pipe()
    command = [sys.executable, "-u", __file__, json.dumps({"descriptor": theirs})]
    with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs]) as child, open(ours, "rb") as results:
        os.close(theirs)
        child.stdin.write(to_json(event))
        child.stdin.close()
        result = results.read()
    if not result:
        raise RuntimeError("the handler's process failed")
    return json.loads(result)


def json_reply(status, value):
    return status, {"content-type": ["application/json"]}, to_json(value)


def body_event(body):
    try:
        event = json.loads(body)
    except ValueError:
        return {}
    return {} if event is None else event


def aws_event(request, body, rich):
    import base64, urllib.parse

    path, _, search = request.requestline.split()[1].partition("?")
    lists = urllib.parse.parse_qs(search, keep_blank_values=True)
    query = {key: values if rich and len(values) > 1 else values[-1] for key, values in lists.items()}
    headers = {name.lower(): ", ".join(request.headers.get_all(name)) for name in request.headers}
    event = dict(method=request.command, path=path, query=query, headers=headers, body=body.decode(errors="replace"))
    if rich:
        event["isBase64Encoded"] = event["body"].encode() != body
        if event["isBase64Encoded"]:
            event["body"] = base64.b64encode(body).decode()
    return event


def aws_reply(value, rich):
    import base64

    if not (isinstance(value, dict) and type(value.get("statusCode")) in (int, float) and "body" in value):
        return json_reply(200, value)
    status, body = value["statusCode"], value["body"]
    if status not in range(200, 600):
        raise ValueError(f"the handler returned statusCode {status}, which is not from 200 to 599")
    headers = {"content-type": ["text/plain; charset=UTF-8" if isinstance(body, str) else "application/json"]}
    for name, given in (value.get("headers") or {}).items():
        values = [str(each) for each in (given if isinstance(given, list) else [given])]
        headers[name.lower()] = values if rich else [",".join(values)]
    for framing in ("content-length", "transfer-encoding", "connection"):
        headers.pop(framing, None)
    if status in (204, 205, 304):
        return int(status), headers, b""
    if rich and value.get("isBase64Encoded") is True:
        return int(status), headers, base64.b64decode(body)
    return int(status), headers, body.encode() if isinstance(body, str) else to_json(body)


def serve():
    global handler
    import http.server, signal, socketserver

    # SIGTERM does not end a container's first process. This one goes after a second, and not the whole grace period.
    signal.signal(signal.SIGTERM, lambda *_: threading.Timer(1, end, (0,)).start())
    style, loads = settings["event"], settings["loads"]

    class Handler(http.server.BaseHTTPRequestHandler):
        def read_body(self):
            if "chunked" not in self.headers.get("transfer-encoding", ""):
                return self.rfile.read(int(self.headers.get("content-length", 0)))
            chunks = []
            while size := int(self.rfile.readline().split(b";")[0], 16):
                chunks.append(self.rfile.read(size))
                self.rfile.readline()
            self.rfile.readline()
            return b"".join(chunks)

        def answer(self):
            if handler is None:
                return json_reply(503, {"error": "the handler is still loading"})
            if self.headers.get("user-agent", "").startswith("kube-probe/"):
                return json_reply(200, {"status": "ok"})
            body = self.read_body()
            if style == "body":
                return json_reply(200, call(body_event(body)))
            return aws_reply(call(aws_event(self, body, style == "aws")), style == "aws")

        def respond(self):
            try:
                status, headers, body = self.answer()
            except Exception as error:
                sys.excepthook(*sys.exc_info())
                failure = {"error": f"{type(error).__name__}: {error}"}
                status, headers, body = json_reply(200 if style == "body" else 500, failure)
            self.send_response(status)
            for name, values in headers.items():
                for value in values:
                    self.send_header(name, value)
            self.send_header("content-length", str(len(body)))
            try:
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)
            except ConnectionError:
                pass  # The caller has given up.

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = respond

        def log_message(self, *args):
            pass

    class Server(http.server.ThreadingHTTPServer if settings["threads"] else http.server.HTTPServer):
        request_queue_size = 128
        # HTTPServer's own looks up this machine's name, which can take seconds.
        server_bind = socketserver.TCPServer.server_bind

    if loads == "in-child":
        handler = call_in_child
    if loads == "before-listen":
        load()
    server = Server(("127.0.0.1", settings["port"]), Handler)
    if loads == "after-listen":
        load()
    if loads == "on-thread":
        threading.Thread(target=or_exit, args=(load,)).start()
    server.serve_forever()


or_exit(serve if "port" in settings else run_job)
`;
