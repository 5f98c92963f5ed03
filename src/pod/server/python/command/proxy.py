"""Passes calls on to the command's server, with bodies streaming both ways."""

import collections
import sys
import time

from ..messages import (
    TEXT,
    CallerLeft,
    Headers,
    Receive,
    Scope,
    Send,
    call_with_length,
    header,
    is_chunked,
    respond,
    target_of,
)
from .connection import HOP_BY_HOP, Connection, ServerFailed
from .exchange import Exchange
from .websocket import pass_websocket

NOT_SENT = HOP_BY_HOP | {b"expect", b"x-forwarded-proto"}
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
            if not connection.is_old() and connection.is_silent():
                return connection
            connection.close()
        return await Connection.open(self.port)

    def release(self, connection: Connection, is_whole: bool) -> None:
        while self.idle and self.idle[0].is_old():
            self.idle.popleft().close()
        if is_whole and connection.is_reusable:
            connection.idle_since = time.monotonic()
            self.idle.append(connection)
        else:
            connection.close()
