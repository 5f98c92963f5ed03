"""Answers the kubelet and the deployment's questions, checks the token, and lets the rest through to the app."""

import asyncio
import os
import re
import time
import traceback

from ..messages import JSON, TEXT, App, CallerLeft, Message, Receive, Scope, Send, has_body, respond
from ..output import Output
from ..protocol import QUESTION, Settings, matches
from ..status import Status
from .questions import Questions
from .redirects import Hop
from .route import Route

PROBE_HEADER = b"x-sless-probe"
QUESTION_HEADER = QUESTION.encode()
REVISION_QUERY = QUESTION_HEADER + b"=revision"
BEARER = re.compile(rb"bearer +(\S+)\s*", re.IGNORECASE)
CHALLENGE = (b"www-authenticate", b"Bearer")


class Front:
    def __init__(self, settings: Settings, route: Route, status: Status, output: Output) -> None:
        self.token_hash = settings.get("tokenHash")
        self.route = route
        self.status = status
        self.questions = Questions(settings, status, output)
        # The pod does not know the token, so its own probe shows this instead. It never leaves the process.
        self.probe_pass = os.urandom(16).hex().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fields = dict(scope["headers"])
        if fields.get(b"user-agent", b"").startswith(b"kube-probe/"):
            return await respond(scope, send, 200 if self.status.is_ready else 503, [])

        is_allowed = not self.token_hash or self.has_token(fields)
        question, query = fields.get(QUESTION_HEADER), scope["query_string"]
        if REVISION_QUERY in query and REVISION_QUERY in query.split(b"&"):
            question = question or b"revision"
        if question and (answer := self.questions.answer(question, scope, fields, is_allowed)):
            status, body = answer
            headers = [JSON, (b"cache-control", b"no-store"), *([CHALLENGE] if status == 401 else [])]
            return await respond(scope, send, status, headers, body)
        if not is_allowed:
            return await respond(scope, send, 401, [JSON, CHALLENGE], b'{"error":"unauthorized"}')
        if b"upgrade" in fields and b"upgrade" in fields.get(b"connection", b"").lower() and has_body(scope):
            # httptools skips such a body, and the app would take it for an empty one.
            return await respond(
                scope, send, 400, [TEXT], b"A request with a body cannot ask for an upgrade. Use HTTP/1.1."
            )

        self.status.calls_in_flight += 1
        try:
            started = self.status.app
            await self.call(
                started.result() if started.done() else await asyncio.shield(started), scope, fields, receive, send
            )
        finally:
            self.status.calls_in_flight -= 1
            self.status.last_call_ended = time.monotonic()

    def has_token(self, fields: dict[bytes, bytes]) -> bool:
        given = BEARER.fullmatch(fields.get(b"authorization", b""))
        return bool(given and matches(given[1], self.token_hash)) or fields.get(PROBE_HEADER) == self.probe_pass

    async def call(self, app: App, scope: Scope, fields: dict[bytes, bytes], receive: Receive, send: Send) -> None:
        has_answered = False

        async def send_out(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            if self.status.is_stopping and message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), (b"connection", b"close")]}
            await send(message)

        try:
            is_internal = self.route.is_internal(fields.get(b"host", b""))
            self.route.place(scope, fields, is_internal)
            if scope["root_path"]:
                await Hop(app, self.route, is_internal, scope, receive, send_out).run()
            else:
                await app(scope, receive, send_out)
        except CallerLeft:
            pass
        except Exception:  # noqa: BLE001 (whatever the app raises)
            traceback.print_exc()
            # After the head, uvicorn breaks the connection, since the reply was not ended.
            if not has_answered:
                await respond(scope, send_out, 500, [TEXT], b"Internal Server Error")
