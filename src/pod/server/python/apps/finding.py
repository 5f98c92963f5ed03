"""Finds what to serve in the user's module, and tells its kind without calling it."""

import enum
import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..protocol import StartError

APP_NAMES = ("app", "application")
# The names that `flask run` looks for.
FACTORY_NAMES = ("create_app", "make_app")
# `create_app(config=None)` takes the same arguments as `handle(event=None)`, so only its name tells them apart.
FACTORY_NAME = re.compile(r"(create|make|build|get|init|setup)_(\w+_)?app(lication)?|(\w+_)?factory|app|application")


class Kind(enum.Enum):
    PLAIN = enum.auto()
    WSGI = enum.auto()
    ASGI = enum.auto()
    FACTORY = enum.auto()


class Found(NamedTuple):
    kind: Kind
    name: str
    target: Callable[..., Any]


def find_target(module: dict[str, Any], file: str, wanted: str) -> Found:
    names = [name for name in (wanted, *APP_NAMES, *FACTORY_NAMES) if callable(module.get(name))]
    if not names:
        raise StartError(
            f"{file} has no function `{wanted}` and no WSGI or ASGI `app`, nor a `create_app` that makes one."
        )
    name = next((name for name in names[1:] if is_view_of(module[name], module.get(wanted))), names[0])
    target = module[name]
    if FACTORY_NAME.fullmatch(name) and takes(target, 0) and not is_any_call_taken(target):
        return Found(Kind.FACTORY, name, target)
    if name != wanted and name in FACTORY_NAMES:
        raise StartError(f"`{name}` in {file} needs arguments. Add a line such as `app = {name}(...)`.")
    if name != wanted or (not takes(target, 1) and (name in APP_NAMES or is_gateway(target))):
        return Found(kind_of_app(target), name, target)
    if not takes(target, 1) and not takes(target, 2):
        raise StartError(
            f"`{name}` in {file} must take the event as its argument. If it makes an app, name it `create_app`."
        )
    return Found(Kind.PLAIN, name, target)


def kind_of_app(app: Callable[..., Any]) -> Kind:
    return Kind.ASGI if is_async(app) or not takes(app, 2) else Kind.WSGI


def is_view_of(app: object, function: object) -> bool:
    """`handle` is a likely name for one of a Flask or FastAPI app's own views, which is then no plain handler."""
    routes = getattr(app, "routes", None)
    views = [getattr(route, "endpoint", None) for route in routes] if isinstance(routes, list) else []
    return function is not None and function in [*views, *getattr(app, "view_functions", {}).values()]


def is_gateway(function: Callable[..., Any]) -> bool:
    """Tells (environ, start_response) and (scope, receive, send) from a plain handler's (event, context)."""
    return next(iter(inspect.signature(function).parameters), None) in ("environ", "env", "scope")


def is_any_call_taken(function: Callable[..., Any]) -> bool:
    """Middleware often takes `*args`, and so could be called with none."""
    return takes(function, 16)


def takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        # Compiled code may have no signature.
        pass
    return True


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
