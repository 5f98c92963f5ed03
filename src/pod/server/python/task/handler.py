"""The handler of a function whose `command` runs to its end, as tasks/command/main.ts is for Node."""

import hmac
import json
import os
import re
from collections.abc import Callable
from typing import Any

from ..protocol import RUN_KEY_VARIABLE, TIMEOUT_VARIABLE
from .run import run_to_end


class CommandFailed(Exception):
    pass


def handler_for(task_json: str) -> Callable[[Any], str]:
    task = json.loads(task_json)
    limit = int(os.environ[TIMEOUT_VARIABLE])

    def run(seconds: float, *more: Any) -> None:
        ending = run_to_end(["/bin/sh", "-ec", f"exec 2>&1; {task['command']}"], seconds, log, *more)
        if ending["timedOut"]:
            raise CommandFailed(f"The command was ended, since timeoutSec ({limit}) ran out.")
        if code := ending["code"]:
            hint = " It was killed, as happens when it needs more than memoryMb." if code == 137 else ""
            raise CommandFailed(f"The command exited with code {code}.{hint}")

    def on_schedule(_event: Any) -> str:
        run(limit)
        return "Done"

    def migrate(event: Any) -> str:
        require_run_key(event)
        try:
            # Only the build of a `Migrations` has its driver.
            from .alone import Turn

            with Turn(limit) as turn:
                run(turn.seconds_left(), {"PGAPPNAME": turn.tool_name}, turn.is_held)
        except Exception as error:  # noqa: BLE001 (what the runtime makes of an exception is not known)
            log(2, f"\n{error}\n".encode())
            os._exit(1)
        return "Migrated"

    return on_schedule if task["kind"] == "schedule" else migrate


def log(_descriptor: int, data: bytes) -> None:
    """Writes to one stream, since two reach the pod's log in any order."""
    with open(2, "wb", closefd=False) as stream:
        stream.write(data)


def require_run_key(event: Any) -> None:
    """See protocol/run-key.ts."""
    given = re.search(r"sless-run-key-[0-9a-f]+", json.dumps(event, default=str))
    if not given or not hmac.compare_digest(given[0], os.environ.get(RUN_KEY_VARIABLE, "")):
        raise PermissionError("Nothing was run: the event lacks this function's key.")
