"""The variables that a command gets."""

import glob
import importlib.metadata
import importlib.util
import os
import re
import site
import sys
import sysconfig
from urllib.parse import urlsplit

from .. import django_host


def variables_for(port: int) -> dict[str, str]:
    variables = {
        "HOST": "127.0.0.1",
        # These two servers read their options from variables, so they need no `--port $PORT`.
        "UVICORN_PORT": str(port),
        "FLASK_RUN_PORT": str(port),
        "UVICORN_ROOT_PATH": urlsplit(os.environ.get("FUNCTION_URL", "")).path.rstrip("/"),
        **os.environ,
        "PORT": str(port),
        "GUNICORN_CMD_ARGS": gunicorn_options(port),
    }
    # `pip install --target` puts packages where only the runtime looks for them, with their programs in bin/.
    standard = site.getsitepackages()
    targets = [folder for folder in sys.path if folder not in standard and glob.glob("*.dist-info", root_dir=folder)]
    programs = [*(os.path.join(folder, "bin") for folder in targets), sysconfig.get_path("scripts")]
    variables["PATH"] = joined(*programs, os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath))
    for_django = os.path.dirname(django_host.__file__) if importlib.util.find_spec("django") else ""
    if modules := joined(for_django, os.environ.get("PYTHONPATH", ""), *targets):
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


def joined(*folders: str) -> str:
    return os.pathsep.join(dict.fromkeys(filter(None, folders)))
