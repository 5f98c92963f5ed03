"""Serves a plain handler: it gets an HttpEvent, and returns JSON or an HttpReply. See protocol/http.ts."""

import asyncio
import base64
import concurrent.futures
import contextvars
import inspect
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

from ..messages import JSON, TEXT, THREADS, App, Headers, Receive, Scope, Send, body_of, respond, without
from .finding import is_async, takes
from .results import to_json

FRAMING = (b"connection", b"content-length", b"transfer-encoding")
BYTES = (b"content-type", b"application/octet-stream")
VALID_HEADER = re.compile(rb"[\w!#$%&'*+.^`|~-]+\n[^\x00-\x08\x0a-\x1f\x7f]*")


def serve_plain(handler: Callable[..., Any]) -> App:
    no_context = () if takes(handler, 1) else (None,)
    threads = None if is_async(handler) else concurrent.futures.ThreadPoolExecutor(THREADS, "handler")

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        event = event_of(scope, b"".join([chunk async for chunk in body_of(receive)]))
        if threads:
            result = await asyncio.wrap_future(threads.submit(contextvars.Context().run, handler, event, *no_context))
        else:
            result = handler(event, *no_context)
        await respond(scope, send, *reply_of(await result if inspect.isawaitable(result) else result))

    return app


def event_of(scope: Scope, body: bytes) -> dict[str, Any]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = headers[name] + ("; " if name == "cookie" else ", ") + value if name in headers else value
    query = parse_qs(scope["query_string"].decode(errors="replace"), keep_blank_values=True)
    try:
        text, is_base64 = body.decode(), False
    except UnicodeDecodeError:
        text, is_base64 = base64.b64encode(body).decode(), True
    return {
        "method": scope["method"],
        "path": scope["raw_path"].decode("latin-1"),
        "query": {key: values if values[1:] else values[0] for key, values in query.items()},
        "headers": headers,
        "body": text,
        "isBase64Encoded": is_base64,
    }


def reply_of(result: Any) -> tuple[int, Headers, bytes]:
    if not is_reply(result):
        return 200, [JSON], to_json(result)
    status, body = int(result["statusCode"]), result.get("body", "")
    if not 200 <= status <= 599:
        raise ValueError(f"The handler returned statusCode {status}, which is not from 200 to 599.")
    if isinstance(body, bytes | bytearray | memoryview):
        content_type, body = BYTES, bytes(body)
    elif not isinstance(body, str):
        content_type, body = JSON, to_json(body)
    elif result.get("isBase64Encoded"):
        content_type, body = BYTES, base64.b64decode(body)
    else:
        content_type, body = TEXT, body.encode()
    headers = without(headers_of(result.get("headers") or {}), *FRAMING)
    if body and b"content-type" not in dict(headers):
        headers.append(content_type)
    return status, headers, body


def is_reply(result: Any) -> bool:
    """Data may have a `statusCode` too, as in {"statusCode": 404, "site": "a"}."""
    if not isinstance(result, dict):
        return False
    status = result.get("statusCode")
    has_status = isinstance(status, int) and not isinstance(status, bool)
    return has_status and ("body" in result or set(result) <= {"statusCode", "headers"})


def headers_of(given: dict[str, Any]) -> Headers:
    headers = [
        (name.lower().encode(), value if isinstance(value, bytes) else str(value).encode("latin-1"))
        for name, values in given.items()
        for value in (values if isinstance(values, list | tuple) else [values])
        if value is not None
    ]
    for name, value in headers:
        if not VALID_HEADER.fullmatch(name + b"\n" + value):
            raise ValueError(
                f"The handler returned the header {name.decode()!r} with a character that HTTP forbids there."
            )
    return headers
