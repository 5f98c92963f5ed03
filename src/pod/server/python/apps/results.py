"""Writes a plain handler's result as JSON, with the types that a database's rows have."""

import datetime
import decimal
import json
import uuid


def to_json(value: object) -> bytes:
    text = json.dumps(value, default=as_text, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # Half of a surrogate pair has no UTF-8, and this gives its JSON escape.
    return text.encode(errors="backslashreplace")


def as_text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    # As a number, a Decimal would lose digits in most clients.
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    raise TypeError(f"The handler's result has a {type(value).__name__}, which JSON cannot hold.")
