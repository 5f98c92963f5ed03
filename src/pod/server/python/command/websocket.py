"""Passes a WebSocket on to the command's server. wsproto is the client."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from wsproto import ConnectionType, WSConnection, events
from wsproto.connection import ConnectionState
from wsproto.utilities import ProtocolError

from ..messages import CHUNK_BYTES, TEXT, Headers, Receive, Scope, Send, header, respond, without

FRAMING = (b"connection", b"content-length", b"date", b"transfer-encoding", b"upgrade")
ABNORMAL_CLOSURE = 1006
INTERNAL_ERROR = 1011
NO_STATUS = 1005
NORMAL_CLOSURE = 1000


async def pass_websocket(
    port: int, target: bytes, headers: Headers, scope: Scope, receive: Receive, send: Send
) -> None:
    await receive()
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        return await respond(scope, send, 502, [TEXT], b"Bad Gateway")
    with contextlib.closing(writer):
        bridge = Bridge(reader, writer, scope, receive, send)
        await bridge.write(
            events.Request(
                host=header(headers, b"host").decode("latin-1"),
                target=target.decode("latin-1"),
                subprotocols=scope.get("subprotocols", []),
                extra_headers=without(other_than_handshake(headers), b"host"),
            )
        )
        await bridge.run()


def other_than_handshake(headers: Headers) -> Headers:
    return [field for field in without(headers, *FRAMING) if not field[0].startswith(b"sec-websocket-")]


class Bridge:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, scope: Scope, receive: Receive, send: Send
    ) -> None:
        self.reader = reader
        self.writer = writer
        self.scope = scope
        self.receive = receive
        self.send = send
        self.client = WSConnection(ConnectionType.CLIENT)
        self.has_caller_left = False

    async def write(self, event: events.Event) -> None:
        with contextlib.suppress(OSError):
            self.writer.write(self.client.send(event))
            await self.writer.drain()

    async def read(self) -> AsyncIterator[events.Event]:
        with contextlib.suppress(OSError, ProtocolError):
            while data := await self.reader.read(CHUNK_BYTES):
                self.client.receive_data(data)
                for event in self.client.events():
                    yield event

    async def run(self) -> None:
        incoming = self.read()
        match await anext(incoming, None):
            case events.AcceptConnection(subprotocol=subprotocol, extra_headers=headers):
                accept = {
                    "type": "websocket.accept",
                    "subprotocol": subprotocol,
                    "headers": other_than_handshake(headers),
                }
                await self.send(accept)
            case events.RejectConnection(status_code=status, headers=headers, has_body=has_body):
                body = b""
                while (
                    has_body
                    and len(body) < CHUNK_BYTES
                    and isinstance(part := await anext(incoming, None), events.RejectData)
                ):
                    body, has_body = body + part.data, not part.body_finished
                return await respond(self.scope, self.send, status, other_than_handshake(headers), body)
            case _:
                return await respond(self.scope, self.send, 502, [TEXT], b"Bad Gateway")
        from_caller = asyncio.create_task(self.pass_from_caller())
        try:
            # uvicorn raises an OSError at a message for a caller who has left.
            with contextlib.suppress(OSError):
                await self.pass_from_server(incoming)
        finally:
            from_caller.cancel()

    async def pass_from_caller(self) -> None:
        while (message := await self.receive())["type"] == "websocket.receive":
            text = message.get("text")
            await self.write(events.BytesMessage(message["bytes"]) if text is None else events.TextMessage(text))
        self.has_caller_left = True
        if self.client.state is ConnectionState.OPEN and message["code"] != ABNORMAL_CLOSURE:
            await self.write(events.CloseConnection(message["code"], message.get("reason") or None))
        self.writer.close()

    async def pass_from_server(self, incoming: AsyncIterator[events.Event]) -> None:
        parts = []
        code, reason = INTERNAL_ERROR, ""
        async for event in incoming:
            if self.has_caller_left:
                return
            if isinstance(event, events.Message):
                parts.append(event.data)
                if event.message_finished:
                    whole = (
                        {"text": "".join(parts)}
                        if isinstance(event, events.TextMessage)
                        else {"bytes": b"".join(parts)}
                    )
                    parts = []
                    await self.send({"type": "websocket.send", **whole})
            elif isinstance(event, events.Ping):
                await self.write(event.response())
            elif isinstance(event, events.CloseConnection):
                code, reason = NORMAL_CLOSURE if event.code == NO_STATUS else event.code, event.reason or ""
                await self.write(event.response())
                break
        if not self.has_caller_left:
            await self.send({"type": "websocket.close", "code": code, "reason": reason})
