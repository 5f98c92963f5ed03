"""Answers what a deployment and the command line ask. See protocol/questions.ts."""

import json
from typing import Any

from ..messages import Scope, target_of
from ..output import Output
from ..protocol import ECHO_STATUS, FROM_HEADER, KEY_HEADER, Settings, matches, revision_of
from ..status import Status


class Questions:
    def __init__(self, settings: Settings, status: Status, output: Output) -> None:
        self.revision = revision_of(settings)
        self.key_hash = settings.get("keyHash")
        self.status = status
        self.output = output

    def answer(
        self, question: bytes, scope: Scope, fields: dict[bytes, bytes], is_allowed: bool
    ) -> tuple[int, bytes] | None:
        """The status and the body, or None for a question that this version does not know."""
        has_key = matches(fields.get(KEY_HEADER, b""), self.key_hash)
        answer: dict[str, Any]
        match question:
            case b"revision":
                status, answer = 200, {"revision": self.revision, "ready": self.status.is_ready}
                if has_key and not self.status.is_ready:
                    answer["why"] = "the pod is stopping." if self.status.is_stopping else self.status.why
                if not is_allowed:
                    status, answer["error"] = 401, "unauthorized"
            case b"echo":
                target, host = target_of(scope).decode("latin-1"), fields.get(b"host", b"").decode("latin-1")
                status, answer = ECHO_STATUS, {"method": scope.get("method", "GET"), "target": target, "host": host}
            case b"logs" if has_key:
                first = fields.get(FROM_HEADER, b"")
                status, answer = 200, self.output.since(int(first[:18]) if first.isdigit() else 0)
            case b"logs":
                status, answer = 403, {"error": "forbidden"}
            case _:
                return None
        return status, json.dumps(answer, separators=(",", ":")).encode()
