"""Loads the user's module, and serves what it finds there."""

import asyncio
import inspect
import sys
import threading
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any

from ..django_host.sitecustomize import wait_for_django
from ..messages import App
from ..protocol import StartError
from ..status import Status
from .asgi import Asgi
from .finding import Found, Kind, find_target, kind_of_app
from .loading import load_module
from .plain import serve_plain
from .wsgi import serve_wsgi

# Functions that run a server and never return, by package.
SERVERS = {
    ("aiohttp", "run_app"),
    ("bottle", "run"),
    ("flask", "run"),
    ("quart", "run"),
    ("socketserver", "serve_forever"),
    ("uvicorn", "run"),
    ("waitress", "serve"),
    ("werkzeug", "run_simple"),
}


class Module:
    found: Found

    def __init__(self, file: str, name: str, status: Status) -> None:
        self.file = file
        self.name = name
        self.status = status
        self.is_loaded = False
        self.asgi: Asgi | None = None
        self.runs_server = (
            f"{file} starts a server of its own when it is imported. Set `command`, and have the server listen on "
            'the port in the variable PORT; or put that call under `if __name__ == "__main__":`.'
        )

    def load(self) -> None:
        self.status.why = (
            f"the import of {self.file} has not ended. If that file runs a server, start it with `command`."
        )
        wait_for_django()
        try:
            self.found = find_target(load_module(self.file), self.file, self.name)
            if self.found.kind is Kind.FACTORY and not inspect.iscoroutinefunction(self.found.target):
                self.found = self.made(self.found.target())
        except StartError:
            raise
        except BaseException as error:
            traceback.print_exc()
            if is_serving(traceback.walk_tb(error.__traceback__)):
                raise StartError(self.runs_server) from error
            summary = f"{type(error).__name__}: {error}".splitlines()[0]
            raise StartError(f"{self.file} does not load: {summary}") from error
        self.is_loaded = True

    def made(self, app: Any) -> Found:
        if not callable(app):
            raise StartError(
                f"`{self.found.name}` in {self.file} returns a {type(app).__name__}, not a WSGI or ASGI app."
            )
        return Found(kind_of_app(app), self.found.name, app)

    async def start(self) -> App:
        self.status.why = "the app's startup has not ended."
        kind, _, target = self.made(await self.found.target()) if self.found.kind is Kind.FACTORY else self.found
        if kind is Kind.PLAIN:
            return serve_plain(target)
        if kind is Kind.WSGI:
            return serve_wsgi(target)
        self.asgi = Asgi(target)
        await self.asgi.start()
        return self.asgi

    async def wait_for_end(self) -> str:
        while not self.is_loaded:
            if is_serving(traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0])):
                return self.runs_server
            await asyncio.sleep(0.2)
        return await asyncio.Future[str]()

    async def stop(self) -> None:
        if self.asgi:
            await self.asgi.stop()


def is_serving(stack: Iterable[tuple[FrameType, int]]) -> bool:
    return any(
        (frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_name) in SERVERS for frame, _ in stack
    )
