"""The variables that a command gets."""

import importlib.metadata
import importlib.util
import os
import re
from urllib.parse import urlsplit

from .. import django_host
from ..environment import joined, program_variables


def variables_for(port: int) -> dict[str, str]:
    variables = {
        "HOST": "127.0.0.1",
        # These two servers read their options from variables, so they need no `--port $PORT`.
        "UVICORN_PORT": str(port),
        "FLASK_RUN_PORT": str(port),
        "UVICORN_ROOT_PATH": urlsplit(os.environ.get("FUNCTION_URL", "")).path.rstrip("/"),
        **program_variables(),
        "PORT": str(port),
        "GUNICORN_CMD_ARGS": gunicorn_options(port),
    }
    for_django = os.path.dirname(django_host.__file__) if importlib.util.find_spec("django") else ""
    if modules := joined(for_django, variables.get("PYTHONPATH", "")):
        variables["PYTHONPATH"] = modules
    return variables


def gunicorn_options(port: int) -> str:
    """Those on the command line win over these."""
    options = [os.environ.get("GUNICORN_CMD_ARGS", "")]
    # By itself it listens on every address, where other pods could call it with no token.
    if not re.search(r"(^|\s)(-b|--bind)", options[0]):
        options.append(f"--bind=127.0.0.1:{port}")
    # This one version drops the header SCRIPT_NAME with all others that have an underscore. The proxy drops a caller's.
    if any(found.version.startswith("22.") for found in importlib.metadata.distributions(name="gunicorn")):
        options.append("--header-map=dangerous")
    return " ".join(options).strip()
