"""A connection to the command's server. httptools parses the replies."""

import asyncio
import contextlib
import socket
import time
from typing import Self

import httptools

from ..messages import CHUNK_BYTES, Headers, header

HOP_BY_HOP = {b"connection", b"keep-alive", b"proxy-connection", b"te", b"trailer", b"transfer-encoding", b"upgrade"}
# Shorter than any server keeps an idle connection: gunicorn's limit is 2 seconds.
IDLE_SECONDS = 1


class ServerFailed(Exception):
    """The server cannot be reached, or its reply is broken."""


class Connection:
    """It is a bare socket: gunicorn takes one call on each connection, and asyncio's streams are slow to open."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.socket = socket.socket()
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.parser = httptools.HttpResponseParser(self)
        self.idle_since = 0.0

    @classmethod
    async def open(cls, port: int) -> Self:
        connection = cls()
        try:
            await connection.loop.sock_connect(connection.socket, ("127.0.0.1", port))
        except OSError as error:
            connection.close()
            raise ServerFailed(error) from error
        return connection

    async def begin(self, head: bytes) -> None:
        self.status = 0
        self.headers: Headers = []
        self.chunks: list[bytes] = []
        self.is_complete = self.is_reusable = False
        await self.write(head)

    async def write(self, data: bytes) -> bool:
        """False if the server has stopped reading. Its reply, or the lack of one, says why."""
        try:
            await self.loop.sock_sendall(self.socket, data)
        except OSError:
            return False
        return True

    async def read_head(self) -> None:
        while not self.status:
            await self.read()

    async def read(self) -> None:
        try:
            if data := await self.loop.sock_recv(self.socket, CHUNK_BYTES):
                self.parser.feed_data(data)
                if len(data) == CHUNK_BYTES:
                    # sock_recv does not wait while there is data, and other calls need their turn.
                    await asyncio.sleep(0)
                return
        except (OSError, httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self.is_reusable = False
            if self.is_complete:
                return
            raise ServerFailed(error) from error
        if not self.status or header(self.headers, b"content-length") or header(self.headers, b"transfer-encoding"):
            raise ServerFailed("it closed the connection before the end of its reply")
        self.is_complete = True

    def take_body(self) -> bytes:
        body, self.chunks = b"".join(self.chunks), []
        return body

    def is_old(self) -> bool:
        return time.monotonic() - self.idle_since > IDLE_SECONDS

    def is_silent(self) -> bool:
        """An idle connection that can be read from has been closed by the server."""
        try:
            self.socket.recv(1)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def hang_up(self) -> None:
        """Also ends a `read` that is waiting."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.socket.close()

    # The parser calls the rest.

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        status = self.parser.get_status_code()
        if status >= 200:
            self.status = status
        else:
            self.headers = []

    def on_body(self, body: bytes) -> None:
        self.chunks.append(body)

    def on_message_complete(self) -> None:
        if self.status:
            self.is_complete, self.is_reusable = True, self.parser.should_keep_alive()
