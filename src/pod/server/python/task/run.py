"""Runs a program to its end, as command/run.ts does."""

import collections
import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable
from typing import TypedDict

from ..environment import program_variables
from ..protocol import KEPT_HALF_BYTES, PIECE_OVERHEAD, ROOT

# The program has a process group of its own. This ends that group when our end of its input closes.
WITH_WATCHDOG = """exec 3<&0 </dev/null
(trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-"""
GRACE_SECONDS = 3
LAST_OUTPUT_SECONDS = 1
TICK_SECONDS = 0.05

Emit = Callable[[int, bytes], object]


class Ending(TypedDict):
    code: int
    timedOut: bool
    dropped: list[int]


class BothEnds:
    """Passes the start of the output on as it comes, and its end afterwards."""

    def __init__(self, emit: Emit) -> None:
        self.emit = emit
        self.tail: collections.deque[tuple[int, bytes]] = collections.deque()
        self.dropped = [0, 0]
        self.sent = self.kept = 0

    def add(self, descriptor: int, data: bytes) -> None:
        if self.sent < KEPT_HALF_BYTES:
            self.sent += len(data) + PIECE_OVERHEAD
            self.emit(descriptor, data)
            return
        self.tail.append((descriptor, data))
        self.kept += len(data) + PIECE_OVERHEAD
        while self.kept > KEPT_HALF_BYTES:
            source, oldest = self.tail.popleft()
            self.kept -= len(oldest) + PIECE_OVERHEAD
            self.dropped[source - 1] += len(oldest)

    def finish(self) -> list[int]:
        for piece in self.tail:
            self.emit(*piece)
        return self.dropped


def run_to_end(
    argv: list[str],
    seconds: float,
    emit: Emit,
    variables: dict[str, str] | None = None,
    may_go_on: Callable[[], bool] = lambda: True,
) -> Ending:
    """Nothing that it has started outlives it."""
    output = BothEnds(emit)
    pipe = subprocess.PIPE
    arguments = ["/bin/sh", "-c", WITH_WATCHDOG, "sh", *argv]
    env = {**program_variables(), **(variables or {})}
    with (
        subprocess.Popen(arguments, cwd=ROOT, env=env, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0) as child,
        selectors.DefaultSelector() as streams,
    ):
        assert child.stdin and child.stdout and child.stderr
        streams.register(child.stdout, selectors.EVENT_READ, 1)
        streams.register(child.stderr, selectors.EVENT_READ, 2)

        def pass_on(limit: float, is_wanted: Callable[[], object]) -> bool:
            """False if the time ran out."""
            deadline = time.monotonic() + limit
            while is_wanted():
                if time.monotonic() >= deadline:
                    return False
                for key, _ in streams.select(TICK_SECONDS):
                    if data := os.read(key.fd, 65536):
                        output.add(key.data, data)
                    else:
                        streams.unregister(key.fileobj)
            return True

        timed_out = not pass_on(seconds, lambda: child.poll() is None and may_go_on())
        if child.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            pass_on(GRACE_SECONDS, lambda: child.poll() is None)
        pass_on(LAST_OUTPUT_SECONDS, streams.get_map)
        child.stdin.close()
        pass_on(GRACE_SECONDS, streams.get_map)
    code = child.returncode
    return {"code": code if code >= 0 else 128 - code, "timedOut": timed_out, "dropped": output.finish()}
