"""The pod's side of `pulumi-sless run`."""

import base64
import json

from ..environment import prepare_environment
from ..protocol import Settings, matches
from .run import run_to_end


def run_requested(settings: Settings, encoded: str) -> None:
    """The job succeeds whatever the command's code is. That is in its last line."""
    request = json.loads(base64.urlsafe_b64decode(encoded + "=="))
    if not matches(request["key"].encode(), settings.get("keyHash")):
        raise PermissionError("Nothing was run: the request lacks this function's key.")
    pieces = 0

    def emit(kind: int | str, data: bytes) -> None:
        nonlocal pieces
        pieces += 1
        print(f"sless-output-{request['id']} {kind} {base64.urlsafe_b64encode(data).decode()};", flush=True)

    prepare_environment()
    ending = run_to_end(request["argv"], request["timeoutSec"], emit)
    emit("end", json.dumps({**ending, "pieces": pieces}).encode())
