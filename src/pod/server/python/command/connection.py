"""A connection to the command's server. httptools parses the replies."""

import asyncio
import time
from typing import Self

import httptools

from ..messages import Headers, header

READ_BYTES = 256 * 1024
# Shorter than any server keeps an idle connection: gunicorn's limit is 2 seconds.
IDLE_SECONDS = 1


class ServerFailed(Exception):
    """The server cannot be reached, or its reply is broken."""


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        self.parser = httptools.HttpResponseParser(self)
        self.idle_since = 0.0

    @classmethod
    async def open(cls, port: int) -> Self:
        try:
            return cls(*await asyncio.open_connection("127.0.0.1", port))
        except OSError as error:
            raise ServerFailed(error) from error

    def begin(self, head: bytes) -> None:
        self.status = 0
        self.headers: Headers = []
        self.chunks: list[bytes] = []
        self.is_complete = self.is_reusable = False
        self.writer.write(head)

    async def read_head(self) -> None:
        while not self.status:
            await self.read()

    async def read(self) -> None:
        try:
            if data := await self.reader.read(READ_BYTES):
                return self.parser.feed_data(data)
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

    def is_fresh(self) -> bool:
        return (
            time.monotonic() - self.idle_since < IDLE_SECONDS
            and not self.reader.at_eof()
            and not self.writer.is_closing()
        )

    def close(self) -> None:
        self.writer.transport.abort()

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
