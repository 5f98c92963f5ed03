"""Takes the port of the runtime's HTTP server, whether that listens already or is about to."""

import contextlib
import os
import socket
import stat
import sys
import time
from collections.abc import Callable
from typing import Any

TCP_FAMILIES = (socket.AF_INET, socket.AF_INET6)
HAND_OVER_SECONDS = 1


def take_port(serve: Callable[[socket.socket], None]) -> Callable[[], None]:
    """Calls `serve` with the runtime's socket, now or at its bind. Returns what ends the wait for a bind."""
    if listener := take_listener():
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


def take_listener() -> socket.socket | None:
    """The oldest socket that has a port and no peer. It may be bound and not listening yet."""
    descriptor = next((number for number, port, has_peer in tcp_sockets() if port and not has_peer), None)
    if descriptor is None:
        return None
    listener = socket.socket(fileno=os.dup(descriptor))
    listener.listen(socket.SOMAXCONN)
    # Another thread may be serving. It gets a pipe that stays silent, and time to answer those whom it has accepted.
    os.dup2(os.pipe()[0], descriptor, inheritable=False)
    own_port, deadline = listener.getsockname()[1], time.monotonic() + HAND_OVER_SECONDS
    while time.monotonic() < deadline and any(has_peer and port == own_port for _, port, has_peer in tcp_sockets()):
        time.sleep(0.01)
    return listener


def tcp_sockets() -> list[tuple[int, int, bool]]:
    """The descriptor of each, its own port, and whether it has a peer."""
    found = []
    for descriptor in sorted(map(int, os.listdir("/dev/fd"))):
        # The list has the descriptor with which it was read, and other threads may close theirs.
        with contextlib.suppress(OSError):
            if descriptor > 2 and stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                with socket.socket(fileno=os.dup(descriptor)) as copy:
                    if is_tcp(copy):
                        found.append((descriptor, copy.getsockname()[1], is_connected(copy)))
    return found


def is_tcp(candidate: socket.socket) -> bool:
    return candidate.family in TCP_FAMILIES and candidate.type == socket.SOCK_STREAM


def is_connected(candidate: socket.socket) -> bool:
    try:
        candidate.getpeername()
    except OSError:
        return False
    return True
