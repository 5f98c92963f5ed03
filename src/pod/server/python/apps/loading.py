"""Imports the user's module."""

import importlib
import importlib.util
import os
import sys
from typing import Any

from ..protocol import ROOT


def load_module(file: str) -> dict[str, Any]:
    """Returns its globals. `file` is its path from the top of the zip."""
    sys.path[:] = [ROOT, *(folder for folder in sys.path if folder != ROOT)]
    path = file.removesuffix(".py").removesuffix("/__init__")
    # Under src/, the rest of the app imports the package by its own name, and each module must exist once.
    if os.path.join(ROOT, "src") in sys.path and file.count("/") > 1:
        path = path.removeprefix("src/")
    if "." not in path:
        name = path.replace("/", ".")
        # If the runtime has imported it as the former entrypoint, the wrapper has taken the place of its handler.
        sys.modules.pop(name, None)
        return vars(importlib.import_module(name))
    # No import statement can name a file such as "api.v2.py".
    spec = importlib.util.spec_from_file_location(path, os.path.join(ROOT, file))
    assert spec and spec.loader
    module = sys.modules[path] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return vars(module)
