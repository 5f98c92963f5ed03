"""Takes the port of the runtime's HTTP server, whether that listens already or is about to."""

import contextlib
import os
import socket
import stat
import sys
from collections.abc import Callable
from typing import Any

TCP_FAMILIES = (socket.AF_INET, socket.AF_INET6)


def take_port(serve: Callable[[socket.socket], None]) -> Callable[[], None]:
    """Calls `serve` with the runtime's socket, now or at its bind. Returns what ends the wait for a bind."""
    if listener := find_listener():
        listener.listen(socket.SOMAXCONN)
        serve(listener)
    is_waiting = True

    def stop_waiting() -> None:
        nonlocal is_waiting
        is_waiting = False

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "socket.bind" or not is_waiting:
            return
        listener, address = arguments
        # Libraries bind to port 0 to learn whether the machine has IPv6.
        if is_tcp(listener) and address[1] != 0:
            stop_waiting()
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            serve(listener)

    sys.addaudithook(on_event)
    return stop_waiting


def find_listener() -> socket.socket | None:
    """The oldest socket that has a port and no peer. It may be bound and not listening yet."""
    for descriptor in sorted(map(int, os.listdir("/dev/fd"))):
        # The list has the descriptor with which it was read, and other threads may close theirs.
        with contextlib.suppress(OSError):
            if descriptor > 2 and stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                copy = socket.socket(fileno=os.dup(descriptor))
                if is_tcp(copy) and copy.getsockname()[1] != 0 and not has_peer(copy):
                    return copy
                copy.close()
    return None


def is_tcp(candidate: socket.socket) -> bool:
    return candidate.family in TCP_FAMILIES and candidate.type == socket.SOCK_STREAM


def has_peer(candidate: socket.socket) -> bool:
    try:
        candidate.getpeername()
    except OSError:
        return False
    return True
