"""A pod's life: it serves, starts the app, gets ready, and ends."""

import asyncio
import atexit
import contextlib
import gc
import os
import signal
import socket
import threading
import time
import traceback
from collections.abc import Coroutine
from typing import Any, NoReturn, Protocol

import uvicorn

from .apps.module import Module
from .command.server import Command
from .front.front import Front
from .front.route import Route
from .messages import App
from .output import Output
from .probe import pass_probe
from .protocol import HOLD_VARIABLE, NOT_STARTED, PROBE_VARIABLE, ROUTE_VARIABLE, STARTED, Settings, StartError
from .status import Status

QUIET_SECONDS = 1
DRAIN_SECONDS = 25
STOP_SECONDS = 4
# Longer than Go's client and nginx keep an idle connection, so that none is closed just as they reuse it.
KEEP_ALIVE_SECONDS = 120


class Backend(Protocol):
    def load(self) -> None:
        """Runs in the main thread, with no event loop, as the import of a module expects."""

    async def start(self) -> App:
        """Runs after `load`, and keeps `status.why` up to date."""

    async def wait_for_end(self) -> str:
        """Returns a sentence, if the app ends by itself."""

    async def stop(self) -> None: ...


class Pod:
    def __init__(self, settings: Settings, listener: socket.socket, output: Output) -> None:
        os.environ.pop("SLESS_ENTRYPOINT", None)
        self.probe = os.environ.pop(PROBE_VARIABLE, None)
        self.listener = listener
        self.output = output
        self.route = Route(os.environ.get(ROUTE_VARIABLE, ""))
        self.loop = new_event_loop()
        self.status = Status(self.loop)
        self.front = Front(settings, self.route, self.status, output)
        app = settings["app"]
        self.backend: Backend = (
            Command(app["command"], self.status) if "command" in app else Module(app["file"], app["name"], self.status)
        )
        self.tasks: list[asyncio.Task[None]] = []
        self.is_ending = False
        self.is_check = False
        config = uvicorn.Config(
            self.front,
            interface="asgi3",
            http="httptools",
            ws="wsproto",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        config.load()
        self.server = uvicorn.Server(config)

    def run(self, check_seconds: float | None) -> None:
        """While the main thread loads the user's module, another one runs the loop, so the kubelet gets its answers.

        The loop then moves to the main thread, since some things that an app makes at import are tied to that one.
        """
        self.spawn(self.server.serve(sockets=[self.listener]))
        if HOLD_VARIABLE in os.environ:
            self.status.why = "it waits for its variables."
            self.catch_signals()
            return self.loop.run_forever()
        self.spawn(self.watch())
        if check_seconds is not None:
            self.is_check = True
            self.spawn(self.give_up_after(check_seconds))
        self.catch_signals()
        stand_in = threading.Thread(target=self.loop.run_forever, name="sless-front", daemon=True)
        stand_in.start()
        try:
            self.backend.load()
        except StartError as error:
            self.exit(1, f"{NOT_STARTED}{error}")
        self.loop.call_soon_threadsafe(self.loop.stop)
        stand_in.join()
        # As under any server, the module's own handlers give way.
        self.catch_signals()
        # What the imports made stays for good, so the collector need not go through it again and again.
        gc.freeze()
        self.spawn(self.start())
        asyncio.set_event_loop(self.loop)
        self.loop.run_forever()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        async def guarded() -> None:
            try:
                await work
            except StartError as error:
                await self.fail(str(error))
            except Exception as error:  # noqa: BLE001 (a pod that has lost one of its parts must not live on)
                traceback.print_exc()
                await self.fail(f"{type(error).__name__}: {error}")

        self.tasks.append(self.loop.create_task(guarded()))

    def catch_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.loop.call_soon_threadsafe(lambda: self.spawn(self.drain())))

    async def start(self) -> None:
        self.status.app.set_result(await self.backend.start())
        if self.probe:
            await pass_probe(self.probe, self.listener, self.route, self.front.probe_pass, self.status)
        self.status.has_been_ready = True
        if self.is_check:
            await self.end(0, STARTED)

    async def watch(self) -> None:
        await self.fail(await self.backend.wait_for_end())

    async def give_up_after(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        await self.fail(self.status.why)

    async def drain(self) -> None:
        """Calls still arrive for a moment after SIGTERM, until every proxy has learnt that the pod is going."""
        self.status.is_stopping = True
        self.status.last_call_ended = time.monotonic()
        deadline = time.monotonic() + DRAIN_SECONDS
        while time.monotonic() < deadline:
            if not self.status.calls_in_flight and time.monotonic() - self.status.last_call_ended >= QUIET_SECONDS:
                break
            await asyncio.sleep(0.05)
        await self.end(0)

    async def fail(self, why: str) -> None:
        await self.end(1, f"pulumi-sless: {why}" if self.status.has_been_ready else NOT_STARTED + why)

    async def end(self, code: int, last_line: str | None = None) -> None:
        if self.is_ending:
            return
        self.is_ending = self.status.is_stopping = True
        # A timer of the loop would never fire if the app's shutdown blocked the loop.
        threading.Timer(STOP_SECONDS, self.exit, (code, last_line)).start()
        with contextlib.suppress(Exception):
            await self.backend.stop()
        # An ordinary exit would first wait for threads that may never end.
        atexit._run_exitfuncs()
        self.exit(code, last_line)

    def exit(self, code: int, last_line: str | None) -> NoReturn:
        self.output.finish(last_line)
        os._exit(code)


def new_event_loop() -> asyncio.AbstractEventLoop:
    """An app that installs uvloop gets it, as it would from uvicorn."""
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    loop: asyncio.AbstractEventLoop = uvloop.new_event_loop()
    return loop
