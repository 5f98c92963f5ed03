"""Sends the user's probe to the pod's own port, until the app passes it."""

import asyncio
import contextlib
import http.client
import json
import socket
from typing import Any
from urllib.parse import quote

from .front.cookies import cookies_for
from .front.front import PROBE_HEADER
from .front.redirects import MAX_HOPS, REDIRECTS, UNESCAPED, method_after
from .front.route import Route
from .messages import CHUNK_BYTES
from .status import Status

TIMEOUT_SECONDS = 60


async def pass_probe(probe_json: str, listener: socket.socket, route: Route, secret: bytes, status: Status) -> None:
    probe = Probe(json.loads(probe_json), listener, route, secret)
    # The query may hold a secret.
    shown = f"the probe {probe.method} {probe.target.partition('?')[0]}"
    status.why = f"{shown} gets no answer."
    while fault := await asyncio.to_thread(probe.find_fault):
        status.why = f"{shown} {fault}."
        await asyncio.sleep(1)


class Probe:
    def __init__(self, given: dict[str, Any], listener: socket.socket, route: Route, secret: bytes) -> None:
        self.method: str = given.get("method", "GET").upper()
        self.target = quote("/" + given.get("path", "").removeprefix("/"), UNESCAPED)
        self.status: int | None = given.get("expectStatus")
        self.body: bytes = given.get("expectBody", "").encode()
        host, self.port = listener.getsockname()[:2]
        self.host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.route = route
        # With the public host, the front passes a redirect on as it is.
        self.headers = {
            "host": route.host or b"localhost",
            "user-agent": b"pulumi-sless",
            PROBE_HEADER.decode(): secret,
        }

    def find_fault(self) -> str | None:
        """It passes if the first reply matches, or the one at the end of the redirects within the app."""
        method, target, prefix = self.method, self.route.prefix + self.target, self.route.prefix
        set_cookies: list[str] = []
        for hop in range(MAX_HOPS + 1):
            cookie = cookies_for(target, "", set_cookies)
            headers = {**self.headers, "cookie": cookie.encode("latin-1")} if cookie else self.headers
            with contextlib.closing(http.client.HTTPConnection(self.host, self.port, TIMEOUT_SECONDS)) as connection:
                try:
                    connection.request(method, target, headers=headers)
                    reply = connection.getresponse()
                    fault = self.compare(reply)
                except (OSError, http.client.HTTPException) as error:
                    return f"gets no whole answer ({error})"
            location = reply.getheader("location", "")
            is_inside = location.startswith(prefix or "/") and not location.startswith("//")
            if reply.status not in REDIRECTS or not is_inside or (hop == 0 and not fault):
                return fault
            set_cookies += reply.headers.get_all("set-cookie", [])
            method, target = method_after(reply.status, method), quote(location.partition("#")[0], UNESCAPED, "latin-1")
        return f"is redirected more than {MAX_HOPS} times"

    def compare(self, reply: http.client.HTTPResponse) -> str | None:
        if self.status not in (None, reply.status):
            return f"answers {reply.status}, not {self.status}"
        seen = b""
        while self.body not in seen:
            if not (chunk := reply.read1(CHUNK_BYTES)):
                return f"answers {reply.status}, and its reply lacks probe.expectBody"
            seen = seen[-len(self.body) :] + chunk
        return None
