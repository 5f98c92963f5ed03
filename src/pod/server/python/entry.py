"""What sless's runtime loads. It calls `handle` only in a job, or in a pod whose port was not taken."""

import json
import os
import re
from collections.abc import Callable
from typing import Any

from .launch import become_server, check_start
from .port import take_port
from .protocol import QUESTION, RUN_REQUEST, START_CHECK, WRAPPED_VARIABLE, Settings, matches, revision_of


def start(settings_json: str) -> Callable[..., Any]:
    """Returns `handle`, unless the runtime has a port already. None of the user's code is loaded here."""
    settings: Settings = json.loads(settings_json)
    os.environ[WRAPPED_VARIABLE] = "1"
    stop_waiting = take_port(lambda listener: become_server(settings, listener))

    def handle(event: Any = None, context: Any = None) -> Any:
        # From here on, a bind is the user's own.
        stop_waiting()
        if asks_for_revision(event):
            return {"revision": revision_of(settings), "ready": False, "lacksPort": True}
        if check := re.search(START_CHECK, json.dumps(event, default=str)):
            if not matches(check[1].encode(), settings.get("keyHash")):
                raise PermissionError("This start check has the wrong key.")
            return check_start(settings, int(check[2]))
        if request := re.search(RUN_REQUEST, json.dumps(event, default=str)):
            from .task.requested import run_requested

            return run_requested(settings, request[1])
        if settings.get("tokenHash"):
            raise PermissionError("This function is private, and only a call over HTTP can show its token.")
        # Imported late: a pod has no use for it, and should take its port as early as it can.
        from .job import run_job

        return run_job(settings["app"], event, context)

    return handle


def asks_for_revision(event: Any) -> bool:
    parts = [event, *event.values()] if isinstance(event, dict) else []
    return any(isinstance(part, dict) and part.get(QUESTION) in ("revision", ["revision"]) for part in parts)
