"""Passes calls on to the command's server, with bodies streaming both ways."""

import asyncio
import collections
import contextlib
import sys
import time

from ..messages import (
    TEXT,
    CallerLeft,
    Headers,
    Receive,
    Scope,
    Send,
    body_of,
    call_with_length,
    has_body,
    header,
    is_chunked,
    respond,
    target_of,
    wait_until_left,
    without,
)
from .connection import Connection, ServerFailed
from .websocket import pass_websocket

HOP_BY_HOP = {b"connection", b"keep-alive", b"proxy-connection", b"te", b"trailer", b"transfer-encoding", b"upgrade"}
NOT_SENT = HOP_BY_HOP | {b"expect", b"x-forwarded-proto"}
# uvicorn adds its own date.
NOT_RETURNED = HOP_BY_HOP | {b"date"}
# How the Server header starts, for servers whose apps need a Content-Length.
WSGI_SERVERS = (b"gunicorn", b"wsgiserver", b"werkzeug", b"basehttp", b"simplehttp")


class Proxy:
    def __init__(self, port: int, first_reply: Headers) -> None:
        self.port = port
        self.server = header(first_reply, b"server").lower()
        self.idle: collections.deque[Connection] = collections.deque()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await pass_websocket(self.port, *self.request_of(scope), scope, receive, send)
        if self.server.startswith(WSGI_SERVERS) and is_chunked(scope):
            return await call_with_length(self, scope, receive, send)
        exchange = Exchange(scope, receive, send)
        try:
            connection = await self.connect()
            try:
                await exchange.run(connection, *self.request_of(scope))
            finally:
                self.release(connection, exchange.is_whole)
            # gunicorn's own error page, which the first request may have got, does not name it.
            self.server = self.server or header(connection.headers, b"server").lower()
        except ServerFailed as error:
            if exchange.has_caller_left:
                raise CallerLeft from error
            print(f"pulumi-sless: the server on $PORT failed to answer {scope['method']}: {error}", file=sys.stderr)
            if not exchange.has_answered:
                await respond(scope, send, 502, [TEXT], b"Bad Gateway")

    def request_of(self, scope: Scope) -> tuple[bytes, Headers]:
        target = target_of(scope)
        headers = [field for field in scope["headers"] if field[0] not in NOT_SENT]
        headers.append((b"x-forwarded-proto", b"https" if scope["scheme"] in ("https", "wss") else b"http"))
        if not self.server or self.server.startswith(WSGI_SERVERS):
            # In WSGI, X_Forwarded_For would pass for ours. gunicorn also believes SCRIPT_NAME and PATH_INFO.
            headers = [field for field in headers if b"_" not in field[0]]
        if self.server.startswith(b"gunicorn") and (prefix := scope["root_path"].encode()):
            return prefix + target, [*headers, (b"SCRIPT_NAME", prefix)]
        return target, headers

    async def connect(self) -> Connection:
        while self.idle:
            connection = self.idle.pop()
            if connection.is_fresh():
                return connection
            connection.close()
        return await Connection.open(self.port)

    def release(self, connection: Connection, is_whole: bool) -> None:
        while self.idle and not self.idle[0].is_fresh():
            self.idle.popleft().close()
        if is_whole and connection.is_reusable:
            connection.idle_since = time.monotonic()
            self.idle.append(connection)
        else:
            connection.close()


class Exchange:
    """One request and its reply. The server may answer before it has the whole request."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.receive = receive
        self.send = send
        self.is_sent = not has_body(scope)
        self.has_answered = self.has_caller_left = self.is_whole = False

    async def run(self, connection: Connection, target: bytes, headers: Headers) -> None:
        method = self.scope["method"]
        if not self.is_sent and is_chunked(self.scope):
            headers.append((b"transfer-encoding", b"chunked"))
        lines = [b"%b %b HTTP/1.1" % (method.encode(), target), *map(b": ".join, headers), b"\r\n"]
        connection.begin(b"\r\n".join(lines))
        # Most calls have no body and a short reply, and are spared the cost of a task.
        listening = None if self.is_sent else asyncio.create_task(self.listen_to_caller(connection))
        try:
            await connection.read_head()
            self.has_answered = True
            returned = [field for field in connection.headers if field[0] not in NOT_RETURNED]
            if connection.status in (204, 304):
                # uvicorn would expect a body of that length.
                returned = without(returned, b"content-length")
            await self.send({"type": "http.response.start", "status": connection.status, "headers": returned})
            while method != "HEAD" and not connection.is_complete:
                listening = listening or asyncio.create_task(self.listen_to_caller(connection))
                await self.send({"type": "http.response.body", "body": connection.take_body(), "more_body": True})
                await connection.read()
                if self.has_caller_left:
                    raise CallerLeft
        finally:
            if listening:
                listening.cancel()
        await self.send({"type": "http.response.body", "body": connection.take_body()})
        self.is_whole = self.is_sent and method != "HEAD"

    async def listen_to_caller(self, connection: Connection) -> None:
        """Sends the body on. If the caller leaves, the server sees its own caller leave."""
        with contextlib.suppress(CallerLeft):
            if not self.is_sent:
                await self.send_body(connection.writer)
            await wait_until_left(self.receive)
        self.has_caller_left = True
        connection.close()

    async def send_body(self, writer: asyncio.StreamWriter) -> None:
        in_chunks = is_chunked(self.scope)
        async for chunk in body_of(self.receive):
            if writer.is_closing():
                return
            writer.write(b"%x\r\n%b\r\n" % (len(chunk), chunk) if in_chunks else chunk)
            # If the server has stopped reading, its reply says why.
            with contextlib.suppress(OSError):
                await writer.drain()
        if in_chunks and not writer.is_closing():
            writer.write(b"0\r\n\r\n")
        self.is_sent = True
