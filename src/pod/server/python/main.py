"""The process that has the port: a pod, or a start check."""

import json
import os
import socket
import sys
import traceback

from .environment import prepare_environment
from .output import Output
from .protocol import NOT_STARTED

LIBRARIES = ("uvicorn", "httptools", "a2wsgi", "wsproto")


def main(settings_json: str, descriptor: str, check_ms: str | None = None) -> None:
    del sys.argv[1:]
    listener = socket.socket(fileno=int(descriptor))
    listener.set_inheritable(False)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    output = Output()
    prepare_environment()
    try:
        from .pod import Pod

        pod = Pod(json.loads(settings_json), listener, output)
    except ImportError as error:
        traceback.print_exc()
        output.finish(
            f"{NOT_STARTED}the wrapper cannot import {error.name}. It needs {', '.join(LIBRARIES)}, "
            "which were added to requirements.txt, so the platform's build seems not to install that file. "
            "Run `pulumi-sless doctor --write`."
        )
        os._exit(1)
    pod.run(check_seconds=int(check_ms) / 1000 if check_ms else None)
