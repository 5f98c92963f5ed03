"""Keeps the last of the pod's output, and passes all of it on."""

import collections
import contextlib
import faulthandler
import io
import itertools
import os
import select
import sys
import threading
import time
from typing import Any

from .protocol import KEPT_BYTES, LINE_BYTES, LINE_OVERHEAD


class Output:
    """Making one takes over stdout and stderr."""

    def __init__(self) -> None:
        self.pod = os.urandom(8).hex()
        self.lines: collections.deque[tuple[int, bytes]] = collections.deque()
        self.first = 0
        self.size = 0
        # A signal's handler may print while its thread holds the lock.
        self.lock = threading.RLock()
        self.streams = [Stream(1, self), Stream(2, self)]
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(stream, "utf-8", "backslashreplace", line_buffering=True, write_through=True)
            for stream in self.streams
        )
        faulthandler.enable(self.streams[1].original)
        threading.Thread(target=self.follow_pipes, name="sless-output", daemon=True).start()

    def follow_pipes(self) -> None:
        while pipes := [stream.pipe for stream in self.streams if stream.is_piped]:
            select.select(pipes, [], [])
            self.read_pipes()

    def read_pipes(self) -> None:
        with self.lock:
            for stream in self.streams:
                stream.read_pipe()

    def keep(self, line: bytes) -> None:
        self.lines.append((int(time.time() * 1000), line))
        self.size += len(line) + LINE_OVERHEAD
        while self.size > KEPT_BYTES:
            self.size -= len(self.lines.popleft()[1]) + LINE_OVERHEAD
            self.first += 1

    def since(self, number: int) -> dict[str, Any]:
        """A LogsAnswer."""
        with self.lock:
            self.read_pipes()
            skipped = min(max(number - self.first, 0), len(self.lines))
            first, lines = self.first + skipped, list(itertools.islice(self.lines, skipped, None))
        texts = [{"time": at, "text": line.decode(errors="replace")} for at, line in lines]
        return {"pod": self.pod, "first": first, "lines": texts}

    def finish(self, last_line: str | None = None) -> None:
        """Passes on what is still in the pipes. Other threads can write nothing after it."""
        self.lock.acquire()
        self.read_pipes()
        for stream in self.streams:
            if stream.unfinished:
                stream.pass_on(b"\n")
        if last_line:
            self.streams[1].pass_on(f"{last_line}\n".encode(errors="backslashreplace"))


class Stream(io.BufferedIOBase):
    """stdout or stderr. Python's writes go straight out, so a crash loses none. Children and C code write to a pipe."""

    mode = "wb"

    def __init__(self, descriptor: int, output: Output) -> None:
        self.descriptor = descriptor
        self.name = "<stdout>" if descriptor == 1 else "<stderr>"
        self.output = output
        self.owner = os.getpid()
        self.unfinished = b""
        self.original = os.dup(descriptor)
        self.pipe, inlet = os.pipe()
        self.is_piped = True
        os.set_blocking(self.pipe, False)
        os.dup2(inlet, descriptor)
        os.close(inlet)

    def fileno(self) -> int:
        return self.descriptor

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stays open: an app that puts its own TextIOWrapper around it drops ours, which would close it."""

    def write(self, data: Any) -> int:
        written = bytes(data)
        if os.getpid() != self.owner:
            # After a fork, what this process kept would be seen by nobody.
            write_all(self.descriptor, written)
            return len(written)
        with self.output.lock:
            self.output.read_pipes()
            self.pass_on(written)
        return len(written)

    def read_pipe(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self.pipe, 1 << 16)
            self.is_piped = bool(data)
            self.pass_on(data)

    def pass_on(self, data: bytes) -> None:
        # The app serves on if nobody reads the pod's output any more.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            write_all(self.original, data)
        *lines, rest = (self.unfinished + data).split(b"\n")
        for line in lines:
            self.output.keep(self.keep_excess(line.removesuffix(b"\r")))
        self.unfinished = self.keep_excess(rest)

    def keep_excess(self, line: bytes) -> bytes:
        """Keeps pieces from the start of a long line, and returns the rest. It cuts between UTF-8 characters."""
        start = 0
        while len(line) - start > LINE_BYTES:
            limit = start + LINE_BYTES
            end = next((at for at in range(limit, limit - 4, -1) if line[at] & 0xC0 != 0x80), limit)
            self.output.keep(line[start:end])
            start = end
        return line[start:]


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [])
