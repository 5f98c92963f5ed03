"""Starts the user's command, waits until it answers, and stops it."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import threading
from urllib.parse import urlsplit

from ..messages import App
from ..protocol import ROOT
from ..status import Status
from .connection import Connection, ServerFailed
from .proxy import Proxy
from .variables import variables_for

# gunicorn listens before it has loaded the app, so only a reply shows that it works. OPTIONS changes nothing.
FIRST_REQUEST = b"OPTIONS /pulumi-sless-start HTTP/1.1\r\nhost: %b\r\nconnection: close\r\n\r\n"
# Its input ends when the wrapper does, however that happens.
WATCHDOG = 'read line; kill -s KILL -- "-$0"'
FIRST_PORT, PORTS = 30_000, 2700


class Command:
    def __init__(self, command: str, status: Status) -> None:
        self.command = command
        self.status = status
        self.port = free_port()
        self.process: subprocess.Popen[bytes] | None = None
        self.exit_code: asyncio.Future[int] = status.app.get_loop().create_future()

    def load(self) -> None:
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", self.command],
            cwd=ROOT,
            env=variables_for(self.port),
            stdin=subprocess.DEVNULL,
            process_group=0,
        )
        self.watchdog = subprocess.Popen(
            ["/bin/sh", "-c", WATCHDOG, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        threading.Thread(target=self.reap, args=(self.process.pid,), name="sless-children", daemon=True).start()

    def reap(self, shell: int) -> None:
        """As a container's first process, the wrapper also inherits every orphan."""
        with contextlib.suppress(ChildProcessError):
            while True:
                child, status = os.wait()
                if child == shell:
                    self.exit_code.get_loop().call_soon_threadsafe(
                        self.exit_code.set_result, os.waitstatus_to_exitcode(status)
                    )

    async def start(self) -> App:
        host = urlsplit(os.environ.get("FUNCTION_URL", "")).netloc.encode() or b"localhost"
        while True:
            self.status.why = (
                f"nothing listens on $PORT ({self.port}). Make the server listen on the port in the variable PORT."
            )
            with contextlib.suppress(ServerFailed), contextlib.closing(await Connection.open(self.port)) as connection:
                self.status.why = (
                    f"the server on $PORT ({self.port}) takes connections, but does not answer an HTTP request."
                )
                await connection.begin(FIRST_REQUEST % host)
                await connection.read_head()
                return Proxy(self.port, connection.headers)
            await asyncio.sleep(0.05)

    async def wait_for_end(self) -> str:
        code = await self.exit_code
        how = f"exited with code {code}" if code >= 0 else f"was ended by {signal.Signals(-code).name}"
        advice = "" if self.status.app.done() else " It must keep running, and listen on the port in the variable PORT."
        return f"the command {how}.{advice}"

    async def stop(self) -> None:
        """The shell ends at once, so this waits for its whole group."""
        if not self.process:
            return
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGTERM)
            while True:
                await asyncio.sleep(0.02)
                os.killpg(self.process.pid, 0)


def free_port() -> int:
    """As `freePort` in the Node wrapper's command.ts, which has the reasons."""
    for port in range(FIRST_PORT + os.getpid() % PORTS, 65536):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")
