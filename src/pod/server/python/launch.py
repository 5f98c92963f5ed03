"""Starts `main` in a new interpreter, which has the runtime's flags and module path but none of its threads."""

import json
import os
import socket
import subprocess
import sys
from typing import NoReturn

from .protocol import NOT_STARTED, ROOT, Settings

PROGRAM = f"""import sys
sys.path[:] = sys.argv.pop().split({os.pathsep!r})
from {__package__}.main import main
main(*sys.argv[1:])"""
# How long after its own deadline a start check is taken to be stuck.
STUCK_AFTER_SECONDS = 10


def become_server(settings: Settings, listener: socket.socket) -> NoReturn:
    """The socket stays open throughout, so callers wait in its queue."""
    os.set_inheritable(listener.fileno(), True)
    sys.stdout.flush()
    sys.stderr.flush()
    os.execv(sys.executable, command_line(settings, listener))


def check_start(settings: Settings, wait_ms: int) -> None:
    """Starts the app as a pod would. If it does not get ready, this process ends with code 1."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = command_line(settings, listener, str(wait_ms))
        seconds = wait_ms / 1000 + STUCK_AFTER_SECONDS
        try:
            code = subprocess.run(arguments, pass_fds=[listener.fileno()], timeout=seconds, check=False).returncode
        except subprocess.TimeoutExpired:
            print(f"{NOT_STARTED}it blocks its event loop while it starts.", file=sys.stderr, flush=True)
            code = 1
    if code != 0:
        os._exit(1)


def command_line(settings: Settings, listener: socket.socket, *more: str) -> list[str]:
    # multiprocessing starts its interpreters with the same call.
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    # The user's folder is last for now, so that a queue.py in it cannot stand in for a module that the wrapper needs.
    path = [*(folder for folder in map(os.path.abspath, sys.path) if folder != ROOT), ROOT]
    arguments = [json.dumps(settings), str(listener.fileno()), *more, os.pathsep.join(path)]
    return [sys.executable, *flags, "-c", PROGRAM, *arguments]
