"""Adds the function's own host to Django's ALLOWED_HOSTS, if that is empty.

A new project's list is empty, which allows only localhost: it would work locally, and answer 400 once deployed.
The Python of a command imports this file as it starts, so it uses nothing else of the wrapper.
"""

import importlib.machinery
import importlib.util
import os
import sys
from urllib.parse import urlsplit

# What Django allows by itself, with DEBUG and an empty list.
LOCAL_HOSTS = [".localhost", "127.0.0.1", "[::1]"]


class WaitForDjango:
    """An import hook that finds nothing. Django's settings are not known until later, so it waits for a request."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "django.core.handlers.base":
            importlib.import_module("django.core.signals").request_started.connect(allow_own_host)


def allow_own_host(**_: object) -> None:
    settings = importlib.import_module("django.conf").settings
    if not settings.ALLOWED_HOSTS:
        own = [urlsplit(os.environ.get(name, "")).hostname for name in ("FUNCTION_URL", "PULUMI_SLESS_ROUTE")]
        settings.ALLOWED_HOSTS = [*filter(None, own), *(LOCAL_HOSTS if settings.DEBUG else [])]
    importlib.import_module("django.core.signals").request_started.disconnect(allow_own_host)


def wait_for_django() -> None:
    sys.meta_path.insert(0, WaitForDjango())


def run_hidden_sitecustomize() -> None:
    """Python imports only the first file of this name."""
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    wait_for_django()
    run_hidden_sitecustomize()
