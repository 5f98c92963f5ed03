"""What the platform calls in place of a Python handler: a plain function, or a WSGI or ASGI app.

The platform's calling convention is assumed (A15, A24, A35). This file follows convention.ts, protocol.ts and
variables.ts, which give the reasons, and uses the standard library alone.
"""

import base64
import hashlib
import hmac
import importlib
import importlib.util
import inspect
import io
import json
import os
import pathlib
import re
import sys
import threading
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urlencode

if TYPE_CHECKING:
    import asyncio  # noqa: TC004 (Asgi imports it before any use)

STAMP_VARIABLE = "PULUMI_SLESS_STAMP"
ENCODED = "pulumi-sless-base64:"
APP_NAMES = ("app", "application")
FRAMING = ("connection", "keep-alive", "transfer-encoding", "content-length", "expect", "upgrade")
SEE_DOCTOR = "This platform does not carry that: see docs/assumptions.md, and run `pulumi-sless doctor --write`."


def start(file, name, upload_id, token_hash):
    """Loads the user's file, whose path is from the top of the zip, and returns what the platform is to call."""
    for key, value in list(os.environ.items()):
        if value.startswith(ENCODED):
            os.environ[key] = os.fsdecode(base64.b64decode(value.removeprefix(ENCODED)))
    write_authorities()
    return wrap(vars(load(file)), name, upload_id, token_hash)


def write_authorities():
    """Writes each linked database's certificate authority to the file that its URL names. See authorities.ts."""
    for name, pem in os.environ.items():
        if not name.endswith("_CA"):
            continue
        text = os.fsencode(pem)
        file = pathlib.Path(f"/tmp/pulumi-sless-ca-{hashlib.sha256(text).hexdigest()[:16]}.pem")
        if str(file) in os.environ.get(name.removesuffix("CA") + "URL", "") and not (file.exists() and file.read_bytes() == text):
            draft = file.with_suffix(f".{os.urandom(16).hex()}")
            draft.write_bytes(text)
            draft.replace(file)


def load(file):
    path = file.removesuffix(".py").removesuffix("/__init__")
    if "." not in path:
        return importlib.import_module(path.replace("/", "."))
    # No import statement can name a file such as "api.v2.py".
    spec = importlib.util.spec_from_file_location(path, os.path.join(os.path.dirname(__file__), file))
    assert spec and spec.loader
    module = sys.modules[path] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def wrap(module, name, upload_id, token_hash):
    """`module` is the globals of the user's module, which has run to its end."""
    keys = [key for key in (name, *APP_NAMES) if callable(module.get(key))]
    if not keys:
        raise ImportError(f"{os.path.basename(module['__file__'])} has no function `{name}` and no WSGI or ASGI `app`.")
    found = next((key for key in keys[1:] if is_view_of(module[key], module.get(name))), keys[0])
    target = module[found]
    is_app = found != name or (not takes(target, 1) and (found in APP_NAMES or is_gateway(target)))
    if is_app:
        app = Asgi(target) if is_async(target) or not takes(target, 2) else wsgi(target)

    def handle(event, *rest, **named):
        revision = asks_for_revision(event) and f"sless-revision-{upload_id}-{os.environ.get(STAMP_VARIABLE, '0')}"
        if token_hash and not has_token(event, token_hash):
            return turn_away(event, revision)
        if revision:
            return revision
        if not is_app:
            return call_plain(target, event, *rest, **named)
        if not is_http_event(event):
            raise ValueError(f"`{found}` is a web app, and the event is not {{method, path, query, headers, body}}.")
        return to_reply(event, *app(Request(event)))

    if is_app and found == name:
        return StandIn(target, handle, is_private=bool(token_hash))
    if is_app or not is_async(target):
        return handle

    # A platform may look at the function to decide whether to await it.
    async def handle_async(*args, **named):
        result = handle(*args, **named)
        return await result if inspect.isawaitable(result) else result

    return handle_async


def has_token(event, token_hash):
    header = headers_of(event).get("authorization", "") if is_http_event(event) else ""
    given = re.fullmatch(r"bearer +(\S+)\s*", header, re.IGNORECASE)
    return hmac.compare_digest(hashlib.sha256((given[1] if given else "").encode(errors="replace")).hexdigest(), token_hash)


def turn_away(event, revision):
    if not is_http_event(event) and not revision:
        raise PermissionError("This function is private, and the event is no HTTP request.")
    body = json.dumps({"error": "unauthorized", **({"revision": revision} if revision else {})})
    return {"statusCode": 401, "headers": {"content-type": "application/json", "www-authenticate": "Bearer"}, "body": body}


class StandIn:
    """While a function moves from the entrypoint "main.app", the wrapper takes that name, which the views go on using."""

    def __init__(self, app, handle, is_private):
        vars(self).update(_app=app, _handle=handle, _is_private=is_private)

    def __call__(self, *args):
        is_gateway_call = len(args) > 1 and callable(args[-1]) and not self._is_private
        return (self._app if is_gateway_call else self._handle)(*args)

    def __getattr__(self, name):
        return getattr(self._app, name)

    def __setattr__(self, name, value):
        setattr(self._app, name, value)


def is_view_of(app, function):
    """`handle` is a likely name for one of a Flask or FastAPI app's own views, which is then no plain handler."""
    routes = getattr(app, "routes", None)
    views = [getattr(route, "endpoint", None) for route in routes] if isinstance(routes, list) else []
    return function is not None and function in [*views, *getattr(app, "view_functions", {}).values()]


def is_gateway(function):
    """Tells (environ, start_response) and (scope, receive, send) from a plain handler's (event, context)."""
    return next(iter(inspect.signature(function).parameters), None) in ("environ", "env", "scope")


def takes(function, count):
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        # Compiled code may have no signature.
        pass
    return True


def is_async(function):
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(function.__call__)


def is_http_event(event):
    shape = {"method": str, "path": str, "headers": dict}
    return isinstance(event, dict) and all(isinstance(event.get(key), kind) for key, kind in shape.items())


def headers_of(event):
    given = event["headers"].items()
    return {name.lower(): ", ".join(value) if isinstance(value, list) else str(value) for name, value in given}


def asks_for_revision(event):
    parts = [event, *event.values()] if isinstance(event, dict) else []
    return any(isinstance(part, dict) and part.get("x-sless-wrapper") in ("revision", ["revision"]) for part in parts)


def follows_aws(event):
    return "isBase64Encoded" in event


class Request:
    def __init__(self, event):
        headers, text = headers_of(event), event.get("body") or ""
        self.body = base64.b64decode(text) if event.get("isBase64Encoded") else text.encode()
        if not follows_aws(event):
            if "\ufffd" in text and headers.get("content-length") != str(len(self.body)):
                raise ValueError(f"The request's body was not UTF-8 text. {SEE_DOCTOR}")
            headers.pop("accept-encoding", None)
        self.headers = {name: value for name, value in headers.items() if name not in FRAMING}
        if self.body:
            self.headers["content-length"] = str(len(self.body))
        self.method = event["method"]
        self.path = quote("/" + event["path"].removeprefix("/"), safe="/%:@!$&'()*+,;=")
        self.query = urlencode(event.get("query") or {}, doseq=True)
        self.scheme = "https" if headers.get("x-forwarded-proto") == "https" else "http"


def to_reply(event, status, headers, body):
    fields: dict[str, Any] = {}
    for name, value in headers:
        if name.lower() not in FRAMING:
            fields.setdefault(name.lower(), []).append(value)
    fields = {name: values if name == "set-cookie" and values[1:] else ", ".join(values) for name, values in fields.items()}
    if "location" in fields:
        fields["location"] = keeping_prefix(event, fields["location"])
    return encode_reply(event, {"statusCode": status, "headers": fields, "body": body})


def keeping_prefix(event, location):
    host, path, query = re.findall(r"^(?:https?://([^/]+))?([^?#]*)(.*)", location)[0]
    last = event["path"].rstrip("/").rpartition("/")[2]
    if not last or (host and host != headers_of(event).get("host")):
        return location
    if path == event["path"] + "/":
        return f"./{last}/{query}"
    return f"../{last}{query}" if path + "/" == event["path"] else location


def call_plain(function, event, *rest, **named):
    if not is_http_event(event):
        return function(event, *rest, **named)
    received = dict(event)
    result = function(event, *rest, **named)

    async def later():
        return to_plain_reply(received, await result)

    return later() if inspect.isawaitable(result) else to_plain_reply(received, result)


def to_plain_reply(event, result):
    if not isinstance(result, dict) or not isinstance(result.get("statusCode"), int):
        return result
    if "body" in result:
        return encode_reply(event, result)
    return encode_reply(event, {**result, "body": ""}) if set(result) <= {"statusCode", "headers"} else result


def encode_reply(event, reply):
    if isinstance(reply["body"], (bytes, bytearray)):
        try:
            reply = {**reply, "body": reply["body"].decode()}
        except UnicodeDecodeError:
            reply = {**reply, "body": base64.b64encode(reply["body"]).decode(), "isBase64Encoded": True}
    if follows_aws(event):
        return reply
    if reply.get("isBase64Encoded"):
        raise ValueError(f"The reply's body is not UTF-8 text. {SEE_DOCTOR}")
    for name, value in (reply.get("headers") or {}).items():
        if isinstance(value, (list, tuple)):
            raise TypeError(f"The reply repeats the header {name}. {SEE_DOCTOR}")
    return reply


def wsgi(app):
    """PEP 3333."""

    def call(request):
        environ = {
            "REQUEST_METHOD": request.method,
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote(request.path, "latin-1"),
            "QUERY_STRING": request.query,
            "SERVER_NAME": "localhost",
            "SERVER_PORT": "443" if request.scheme == "https" else "80",
            "SERVER_PROTOCOL": "HTTP/1.1",
            "REMOTE_ADDR": "127.0.0.1",
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": request.scheme,
            "wsgi.input": io.BytesIO(request.body),
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": True,
            "wsgi.multiprocess": True,
            "wsgi.run_once": False,
        }
        for name, value in request.headers.items():
            # X_User would pass for the X-User that a front end sets, so WSGI servers drop such names.
            if "_" not in name:
                prefix = "" if name in ("content-type", "content-length") else "HTTP_"
                environ[prefix + name.upper().replace("-", "_")] = value

        head: list[Any] = []
        chunks: list[bytes] = []

        def start_response(status, headers, exc_info=None):
            if exc_info and any(chunks):
                raise exc_info[1]
            head[:] = int(status.split()[0]), headers
            return chunks.append

        result = app(environ, start_response)
        try:
            chunks.extend(result)
        finally:
            if hasattr(result, "close"):
                result.close()
        return *head, b"".join(chunks)

    return call


class Asgi:
    """ASGI 3. All requests share one event loop, to which the app's pools and clients are tied."""

    def __init__(self, app):
        # Imported here, since it is slow to load and a WSGI app has no use for it.
        global asyncio
        import asyncio

        self.app, self.state, self.tasks = app, {}, set()
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.wait_for(self.start_up())

    def __call__(self, request):
        return self.wait_for(self.respond(request))

    def wait_for(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    async def run(self, scope, first_message, send, answered, last_message=None):
        """Runs the app until it has answered or ended, and returns its task: it may go on, as background tasks do."""
        messages = [first_message]

        async def receive():
            if messages:
                return messages.pop()
            await (answered.wait() if last_message else asyncio.Future())
            return last_message

        task = asyncio.ensure_future(self.app({"asgi": {"version": "3.0"}, **scope}, receive, send))
        # The loop's own reference to a task is weak.
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        waiting = asyncio.ensure_future(answered.wait())
        await asyncio.wait([task, waiting], return_when=asyncio.FIRST_COMPLETED)
        waiting.cancel()
        return task

    async def start_up(self):
        answers, answered = [], asyncio.Event()

        async def send(message):
            answers.append(message)
            answered.set()

        task = await self.run({"type": "lifespan", "state": self.state}, {"type": "lifespan.startup"}, send, answered)
        if task.done():
            # To raise without an answer is how an app, such as Django, says that it has no lifespan.
            task.exception()
        if answers and answers[0]["type"] == "lifespan.startup.failed":
            raise RuntimeError(f"The app's startup failed: {answers[0].get('message', '')}")

    async def respond(self, request):
        head: list[Any] = []
        chunks: list[bytes] = []
        answered = asyncio.Event()

        async def send(message):
            if message["type"] == "http.response.start":
                headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in message.get("headers", [])]
                head[:] = message["status"], headers
            elif message["type"] == "http.response.body":
                chunks.append(message.get("body", b""))
                if not message.get("more_body"):
                    answered.set()

        scope = {
            "type": "http",
            "http_version": "1.1",
            "method": request.method,
            "scheme": request.scheme,
            "path": unquote(request.path),
            "raw_path": request.path.encode(),
            "root_path": "",
            "query_string": request.query.encode(),
            "headers": [(name.encode(), value.encode("latin-1", "replace")) for name, value in request.headers.items()],
            "client": ("127.0.0.1", 0),
            "server": None,
            "state": dict(self.state),
        }
        task = await self.run(scope, {"type": "http.request", "body": request.body}, send, answered, {"type": "http.disconnect"})
        if not answered.is_set():
            raise task.exception() or RuntimeError("The app ended before its reply did.")
        task.add_done_callback(print_failure)
        return *head, b"".join(chunks)


def print_failure(task):
    if not task.cancelled() and (error := task.exception()):
        sys.excepthook(type(error), error, error.__traceback__)
