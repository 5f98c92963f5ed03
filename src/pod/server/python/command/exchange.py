"""One request to the command's server, and its reply."""

import asyncio
import contextlib

from ..messages import (
    CallerLeft,
    Headers,
    Receive,
    Scope,
    Send,
    body_of,
    has_body,
    is_chunked,
    wait_until_left,
    without,
)
from .connection import HOP_BY_HOP, Connection

# uvicorn adds its own date.
NOT_RETURNED = HOP_BY_HOP | {b"date"}
# A call with no body that is over sooner is spared the cost of a task that waits for its caller to leave.
WATCH_AFTER_SECONDS = 0.25


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.receive = receive
        self.send = send
        self.is_sent = not has_body(scope)
        self.has_answered = self.has_caller_left = self.is_whole = False
        self.listening: asyncio.Task[None] | None = None

    async def run(self, connection: Connection, target: bytes, headers: Headers) -> None:
        """The server may answer before it has the whole request."""

        def listen() -> None:
            self.listening = asyncio.create_task(self.listen_to_caller(connection))

        if not self.is_sent and is_chunked(self.scope):
            headers.append((b"transfer-encoding", b"chunked"))
        lines = [b"%b %b HTTP/1.1" % (self.scope["method"].encode(), target), *map(b": ".join, headers), b"\r\n"]
        await connection.begin(b"\r\n".join(lines))
        timer = connection.loop.call_later(WATCH_AFTER_SECONDS if self.is_sent else 0, listen)
        try:
            await self.pass_reply(connection)
        finally:
            timer.cancel()
            if self.listening and self.listening.cancel():
                # The loop must have let go of the socket before it is closed.
                await asyncio.wait([self.listening])

    async def pass_reply(self, connection: Connection) -> None:
        await connection.read_head()
        self.has_answered = True
        headers = [field for field in connection.headers if field[0] not in NOT_RETURNED]
        if connection.status in (204, 304):
            # uvicorn would expect a body of that length.
            headers = without(headers, b"content-length")
        await self.send({"type": "http.response.start", "status": connection.status, "headers": headers})
        # The parser does not know that the reply to HEAD has no body.
        is_head = self.scope["method"] == "HEAD"
        while not is_head and not connection.is_complete:
            if connection.chunks:
                await self.send({"type": "http.response.body", "body": connection.take_body(), "more_body": True})
            await connection.read()
            if self.has_caller_left:
                raise CallerLeft
        self.is_whole = self.is_sent and not is_head and not self.has_caller_left
        await self.send({"type": "http.response.body", "body": connection.take_body()})

    async def listen_to_caller(self, connection: Connection) -> None:
        """Sends the body on. If the caller leaves, the server sees its own caller leave."""
        with contextlib.suppress(CallerLeft):
            if not self.is_sent:
                self.is_sent = await self.send_body(connection)
            await wait_until_left(self.receive)
        self.has_caller_left = True
        connection.hang_up()

    async def send_body(self, connection: Connection) -> bool:
        in_chunks = is_chunked(self.scope)
        async for chunk in body_of(self.receive):
            if not await connection.write(b"%x\r\n%b\r\n" % (len(chunk), chunk) if in_chunks else chunk):
                return False
        return not in_chunks or await connection.write(b"0\r\n\r\n")
