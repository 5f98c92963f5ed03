"""Serves a WSGI app, through a2wsgi."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

from a2wsgi import WSGIMiddleware

from ..messages import (
    THREADS,
    App,
    CallerLeft,
    Message,
    Receive,
    Scope,
    Send,
    call_with_length,
    has_body,
    is_chunked,
    wait_until_left,
)


def serve_wsgi(wsgi_app: Callable[..., Iterable[bytes]]) -> App:
    def in_thread(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterator[bytes]:
        call: Call = environ.pop("asgi.scope")["call"]
        environ.update(call.environ)
        # Legacy apps write with what `start_response` returns. The head that a2wsgi makes of this call is dropped.
        call.open_writer = lambda: start_response("200 OK", [])
        chunks = wsgi_app(environ, call.start_response)
        try:
            for chunk in chunks:
                # An endless reply would keep its thread for good.
                if call.failure:
                    raise call.failure
                if chunk:
                    call.has_output = True
                    yield chunk
        finally:
            if hasattr(chunks, "close"):
                chunks.close()

    gateway: Any = WSGIMiddleware(in_thread, THREADS)  # type: ignore[arg-type]

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        if is_chunked(scope):
            return await call_with_length(app, scope, receive, send)
        call = Call(scope, receive, send)
        # X_User would pass for the X-User that a front end sets, so WSGI servers drop such names.
        headers = [field for field in scope["headers"] if b"_" not in field[0]]
        try:
            await gateway({**scope, "headers": headers, "query_string": b"", "call": call}, call.receive, call.send)
        finally:
            if call.watcher:
                call.watcher.cancel()
        if call.failure:
            raise call.failure

    return app


class Call:
    """What a2wsgi leaves out: bytes that are not UTF-8, a caller who leaves, and a status that changes."""

    open_writer: Callable[[], Callable[[bytes], None]]

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.receive_in = receive
        self.send_out = send
        self.environ = {
            "SCRIPT_NAME": scope["root_path"],
            "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
            "QUERY_STRING": scope["query_string"].decode("latin-1"),
            "wsgi.input_terminated": True,
        }
        self.is_body_read = not has_body(scope)
        self.head: Message | None = None
        self.has_output = False
        self.watcher: asyncio.Task[None] | None = None
        self.failure: Exception | None = None

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Callable[..., None]:
        """The head waits for the first bytes, so an error can still replace it. That saves a change of thread too."""
        if exc_info and self.has_output:
            raise exc_info[1]
        fields = [(name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
        self.head = {"type": "http.response.start", "status": int(status[:3]), "headers": fields}
        return self.write

    def write(self, chunk: bytes) -> None:
        if self.failure:
            raise self.failure
        self.has_output = True
        self.open_writer()(chunk)

    async def receive(self) -> Message:
        if self.is_body_read:
            return {"type": "http.request"}
        message = await self.receive_in()
        # a2wsgi would give the app half an upload as a whole one.
        if message["type"] == "http.disconnect":
            raise CallerLeft
        self.is_body_read = not message.get("more_body")
        return message

    async def send(self, message: Message) -> None:
        if self.failure or message["type"] == "http.response.start":
            return
        try:
            if self.head:
                head, self.head = self.head, None
                await self.send_out(head)
            elif message.get("more_body") and self.is_body_read and not self.watcher:
                self.watcher = asyncio.create_task(self.watch())
            await self.send_out(message)
        except Exception as error:  # noqa: BLE001 (raised in the app's thread, which would otherwise wait for good)
            self.failure = error

    async def watch(self) -> None:
        await wait_until_left(self.receive_in)
        self.failure = self.failure or CallerLeft()
