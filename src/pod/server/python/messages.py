"""ASGI's types, and the few things that several parts do with its messages."""

import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import IO, Any

Scope = dict[str, Any]
Message = dict[str, Any]
Headers = list[tuple[bytes, bytes]]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

JSON = (b"content-type", b"application/json")
TEXT = (b"content-type", b"text/plain; charset=utf-8")
CHUNK_BYTES = 64 * 1024
SPOOLED_IN_MEMORY = 1024 * 1024
# How many calls of synchronous code run at once. More wait for their turn.
THREADS = 40


class CallerLeft(ConnectionError):
    def __init__(self) -> None:
        super().__init__("The caller left before the call was over.")


def header(headers: Iterable[tuple[bytes, bytes]], name: bytes) -> bytes:
    """The last value, or b"". `name` is in lower case."""
    found = b""
    for key, value in headers:
        if key == name:
            found = value
    return found


def without(headers: Headers, *names: bytes) -> Headers:
    return [field for field in headers if field[0] not in names]


def target_of(scope: Scope) -> bytes:
    path, query = scope["raw_path"], scope["query_string"]
    return b"%b?%b" % (path, query) if query else bytes(path)


def is_chunked(scope: Scope) -> bool:
    return bool(header(scope["headers"], b"transfer-encoding"))


def has_body(scope: Scope) -> bool:
    return is_chunked(scope) or header(scope["headers"], b"content-length") not in (b"", b"0")


async def respond(scope: Scope, send: Send, status: int, headers: Headers, body: bytes = b"") -> None:
    """Sends a whole reply, also in place of a WebSocket's handshake."""
    kind = "http" if scope["type"] == "http" else "websocket.http"
    if status in (204, 205, 304):
        body = b""
    if status not in (204, 304):
        headers = [*headers, (b"content-length", b"%d" % len(body))]
    await send({"type": f"{kind}.response.start", "status": status, "headers": headers})
    await send({"type": f"{kind}.response.body", "body": body})


async def body_of(receive: Receive) -> AsyncIterator[bytes]:
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise CallerLeft
        if chunk := message.get("body"):
            yield chunk
        if not message.get("more_body"):
            return


async def wait_until_left(receive: Receive) -> None:
    """Drops what is left of the request's body."""
    while (await receive())["type"] != "http.disconnect":
        pass


async def call_with_length(app: App, scope: Scope, receive: Receive, send: Send) -> None:
    """Stores a chunked upload, to learn its length. Without a Content-Length, Django takes any body for empty."""
    with tempfile.SpooledTemporaryFile(SPOOLED_IN_MEMORY) as file:
        async for chunk in body_of(receive):
            file.write(chunk)
        length = (b"content-length", b"%d" % file.tell())
        headers = [*without(scope["headers"], b"transfer-encoding", b"content-length"), length]
        await app({**scope, "headers": headers}, replay(file, receive), send)


def replay(file: IO[bytes], receive: Receive) -> Receive:
    """Gives what was written to the file as the request's body."""
    length, is_over = file.tell(), False
    file.seek(0)

    async def receive_stored() -> Message:
        nonlocal is_over
        if is_over:
            await wait_until_left(receive)
            return {"type": "http.disconnect"}
        chunk = file.read(CHUNK_BYTES)
        is_over = file.tell() == length
        return {"type": "http.request", "body": chunk, "more_body": not is_over}

    return receive_stored
