"""Keeps a reply's redirect and cookies inside the function.

The /fn proxy may follow a redirect itself, and then drops its cookies (A38). So a browser gets a page that the proxy
does not follow, and for other clients the wrapper follows a redirect that sets cookies.
"""

import asyncio
import contextvars
import html
import io
from collections.abc import Coroutine
from typing import Any
from urllib.parse import quote, unquote

from ..messages import App, Headers, Message, Receive, Scope, Send, has_body, header, replay, respond, without
from .cookies import confine, cookies_for
from .route import Route

REDIRECTS = (301, 302, 303, 307, 308)
KEEP_METHOD = (307, 308)
MAX_HOPS = 10
HEADS = ("http.response.start", "websocket.accept", "websocket.http.response.start")
ABOUT_BODY = (b"content-length", b"content-type", b"content-encoding", b"transfer-encoding")
# Every printable character of ASCII stays as the app wrote it.
UNESCAPED = "".join(map(chr, range(0x21, 0x7F)))


def method_after(status: int, method: str) -> str:
    return method if status in KEEP_METHOD or method == "HEAD" else "GET"


def needs_rewriting(headers: Headers) -> bool:
    for name, _ in headers:
        if name.lower() in (b"set-cookie", b"location"):
            return True
    return False


class Hop:
    """One call of the app under the prefix."""

    def __init__(self, app: App, route: Route, is_proxied: bool, scope: Scope, receive: Receive, send: Send) -> None:
        self.app = app
        self.route = route
        self.is_proxied = is_proxied
        self.scope = scope
        self.receive = receive
        self.send_out = send
        self.number = 0
        # The Cookie header of the caller's own request, once a redirect has been followed.
        self.first_cookie: str | None = None
        # Those of the hops so far.
        self.set_cookies: list[str] = []
        # What is sent in place of the app's reply, once that has ended.
        self.instead: Coroutine[Any, Any, None] | None = None
        self.sending_instead: asyncio.Task[None] | None = None

    async def run(self) -> None:
        try:
            # Frameworks edit the scope as they route.
            await self.app(self.scope.copy(), self.receive, self.send)
        finally:
            if self.sending_instead:
                await self.sending_instead
            elif self.instead:
                self.instead.close()

    async def send(self, message: Message) -> None:
        if self.instead:
            if not message.get("more_body") and not self.sending_instead:
                # A task of its own, since the app may go on after its reply, and must not pass its context on.
                self.sending_instead = asyncio.create_task(self.instead, context=contextvars.Context())
            return
        if message["type"] in HEADS:
            # They may be an iterator, which can be read only once.
            headers = message["headers"] = list(message.get("headers") or ())
            if self.set_cookies or needs_rewriting(headers):
                message = {**message, "headers": self.rewrite(message.get("status", 101), headers)}
        if not self.instead:
            await self.send_out(message)

    def rewrite(self, status: int, given: Headers) -> Headers:
        path = self.scope["raw_path"].decode("latin-1")
        headers = [(name.lower(), value) for name, value in given]
        for name, value in headers:
            if name == b"set-cookie":
                self.set_cookies.append(confine(value.decode("latin-1"), self.route.prefix, path))
        location = header(headers, b"location").decode("latin-1").strip()
        headers = without(headers, b"set-cookie") + [
            (b"set-cookie", text.encode("latin-1")) for text in self.set_cookies
        ]
        if not location:
            return headers

        location, is_inside = self.route.locate(location, path)
        headers = without(headers, b"location")
        if self.is_proxied and status in REDIRECTS and self.scope["type"] == "http":
            target = quote(location, UNESCAPED, "latin-1")
            if self.can_refresh(status, target):
                self.instead = self.send_page(target, headers)
            elif is_inside and self.can_follow(status):
                self.instead = self.follow(status, target)
        return [*headers, (b"location", location.encode("latin-1"))]

    def can_refresh(self, status: int, target: str) -> bool:
        headers = self.scope["headers"]
        mode = header(headers, b"sec-fetch-mode")
        is_navigation = mode == b"navigate" if mode else header(headers, b"accept").startswith(b"text/html")
        is_web = target.lower().startswith(("/", "http://", "https://"))
        return is_navigation and is_web and method_after(status, self.scope["method"]) in ("GET", "HEAD")

    async def send_page(self, target: str, headers: Headers) -> None:
        link = html.escape(target)
        page = f'<!doctype html>\n<title>Redirecting</title>\n<a href="{link}">{link}</a>\n'
        own = [
            (b"refresh", f"0;url={target}".encode()),
            (b"cache-control", b"no-store"),
            (b"content-type", b"text/html; charset=utf-8"),
        ]
        kept = without(headers, *ABOUT_BODY, b"refresh", b"cache-control", b"content-disposition", b"etag")
        await respond(self.scope, self.send_out, 200, kept + own, page.encode())

    def can_follow(self, status: int) -> bool:
        needs_body = status in KEEP_METHOD and has_body(self.scope)
        return bool(self.set_cookies) and self.number < MAX_HOPS and not needs_body

    async def follow(self, status: int, target: str) -> None:
        first_cookie = self.first_cookie
        if first_cookie is None:
            first_cookie = b"; ".join(value for name, value in self.scope["headers"] if name == b"cookie").decode(
                "latin-1"
            )
        headers = without(self.scope["headers"], *ABOUT_BODY, b"cookie", b"expect")
        if cookie := cookies_for(target, first_cookie, self.set_cookies):
            headers.append((b"cookie", cookie.encode("latin-1")))
        path, _, query = target.partition("#")[0].partition("?")
        path = self.route.cut(path)
        scope = {
            **self.scope,
            "method": method_after(status, self.scope["method"]),
            "path": unquote(path),
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "headers": headers,
        }
        hop = Hop(self.app, self.route, True, scope, replay(io.BytesIO(), self.receive), self.send_out)
        hop.number, hop.first_cookie, hop.set_cookies = self.number + 1, first_cookie, self.set_cookies
        await hop.run()
