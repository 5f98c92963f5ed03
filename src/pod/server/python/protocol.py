"""What a deployment and the wrapper agree on. It repeats src/pod/protocol, which gives the meaning of each value."""

import hashlib
import hmac
import os
from typing import NotRequired, TypedDict

ENCODED = "pulumi-sless-base64:"
STAMP_VARIABLE = "PULUMI_SLESS_STAMP"
HOLD_VARIABLE = "PULUMI_SLESS_HOLD"
ROUTE_VARIABLE = "PULUMI_SLESS_ROUTE"
PROBE_VARIABLE = "PULUMI_SLESS_PROBE"
TIMEOUT_VARIABLE = "PULUMI_SLESS_TIMEOUT"
RUN_KEY_VARIABLE = "PULUMI_SLESS_RUN_KEY"
# Set in this process and its children. The lines that the builder adds to a former entrypoint look for it.
WRAPPED_VARIABLE = "PULUMI_SLESS_WRAPPED"

QUESTION = "x-sless-wrapper"
KEY_HEADER = b"x-sless-key"
FROM_HEADER = b"x-sless-from"
ECHO_STATUS = 418
START_CHECK = r"sless-start-check-([0-9a-f]+)-(\d+)"
RUN_REQUEST = r"sless-command-(eyJ[\w-]+)"
STARTED = "pulumi-sless: the app is ready."
NOT_STARTED = "pulumi-sless: the app did not start: "

KEPT_BYTES = 256 * 1024
LINE_BYTES = 16 * 1024
LINE_OVERHEAD = 32
KEPT_HALF_BYTES = 256 * 1024
PIECE_OVERHEAD = 32

# That of tasks/postgres/lock.ts.
MIGRATIONS_LOCK = 0x736C657373

# The top of the zip.
ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class AppSettings(TypedDict):
    """It has either `command` or the other two."""

    command: NotRequired[str]
    file: NotRequired[str]
    name: NotRequired[str]


class Settings(TypedDict):
    uploadId: str
    tokenHash: NotRequired[str]
    keyHash: NotRequired[str]
    app: AppSettings


class StartError(Exception):
    """The app cannot start. The text is the sentence that follows NOT_STARTED."""


def revision_of(settings: Settings) -> str:
    return f"sless-revision-{settings['uploadId']}-{os.environ.get(STAMP_VARIABLE, '0')}"


def matches(secret: bytes, sha256: str | None) -> bool:
    return hmac.compare_digest(hashlib.sha256(secret).hexdigest(), sha256 or "")
