"""Calls the user's plain handler with a job's event."""

import asyncio
import functools
import inspect
import json
from collections.abc import Awaitable
from typing import Any

from .apps.finding import Found, Kind, find_target, takes
from .apps.loading import load_module
from .apps.results import to_json
from .environment import prepare_environment
from .protocol import AppSettings


def run_job(app: AppSettings, event: Any, context: Any) -> Any:
    if "command" in app:
        raise TypeError("This function's command is a server, which takes calls only over HTTP.")
    kind, name, handler = load(app["file"], app["name"])
    if kind is not Kind.PLAIN:
        raise TypeError(f"`{name}` is a web app, which takes calls only over HTTP. A job needs a plain handler.")
    result = handler(event, context) if takes(handler, 2) and (context or not takes(handler, 1)) else handler(event)
    if inspect.isawaitable(result):
        result = asyncio.run(wait_for(result))
    try:
        return json.loads(to_json(result))
    except (TypeError, ValueError):
        # The work is done. Whether a result that is not JSON fails the job is up to the runtime.
        return result


@functools.cache
def load(file: str, name: str) -> Found:
    prepare_environment()
    return find_target(load_module(file), file, name)


async def wait_for(result: Awaitable[Any]) -> Any:
    return await result
