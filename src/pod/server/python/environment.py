"""Gives the variables the values that the user wrote. See protocol/variables.ts and protocol/authority.ts."""

import base64
import functools
import glob
import hashlib
import os
import pathlib
import site
import sys
import sysconfig

from .protocol import ENCODED, ROUTE_VARIABLE


@functools.cache
def prepare_environment() -> None:
    """Call it before the user's code loads. It runs once, since a decoded value may look like an encoded one."""
    for name, value in list(os.environ.items()):
        if value.startswith(ENCODED):
            os.environ[name] = os.fsdecode(base64.b64decode(value.removeprefix(ENCODED)))
    if ROUTE_VARIABLE in os.environ:
        os.environ.setdefault("FUNCTION_URL", os.environ[ROUTE_VARIABLE])
    os.environ.setdefault("PYTHONUNBUFFERED", "1")
    write_authorities()


def write_authorities() -> None:
    """Writes each linked database's certificate authority to the file that its URL names."""
    for name, pem in os.environ.items():
        if not name.endswith("_CA"):
            continue
        text = os.fsencode(pem)
        file = pathlib.Path(f"/tmp/pulumi-sless-ca-{hashlib.sha256(text).hexdigest()[:16]}.pem")
        is_named = str(file) in os.environ.get(name.removesuffix("CA") + "URL", "")
        if is_named and not (file.exists() and file.read_bytes() == text):
            draft = file.with_suffix(f".{os.urandom(16).hex()}")
            draft.write_bytes(text)
            draft.replace(file)


def program_variables() -> dict[str, str]:
    """For a program that the wrapper starts, which must find the installed packages and their programs."""
    variables = {name: value for name, value in os.environ.items() if name != "SLESS_ENTRYPOINT"}
    # `pip install --target` puts packages where only the runtime looks for them, with their programs in bin/.
    standard = site.getsitepackages()
    targets = [folder for folder in sys.path if folder not in standard and glob.glob("*.dist-info", root_dir=folder)]
    programs = [*(os.path.join(folder, "bin") for folder in targets), sysconfig.get_path("scripts")]
    variables["PATH"] = joined(*programs, os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath))
    if modules := joined(os.environ.get("PYTHONPATH", ""), *targets):
        variables["PYTHONPATH"] = modules
    return variables


def joined(*folders: str) -> str:
    return os.pathsep.join(dict.fromkeys(filter(None, folders)))
