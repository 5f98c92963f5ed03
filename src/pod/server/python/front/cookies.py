"""Functions share an origin, so each one's cookies are confined to its path.

The text is edited in place: http.cookies would drop the attributes and values that it does not know.
"""

import email.utils
import re
import time

# Browsers take a cookie with the first prefix only if its path is "/".
HOST_PREFIX = "__Host-"
RENAMED_PREFIX = "__Secure-sless-host-"
RENAMED = re.compile(rb"(^|;\s*)" + RENAMED_PREFIX.encode())


def confine(set_cookie: str, prefix: str, app_path: str) -> str:
    pair, *attributes = (part.strip() for part in set_cookie.split(";"))
    path = attribute(set_cookie, "path") or ""
    if not path.startswith("/"):
        path = prefix + app_path.rpartition("/")[0].replace(";", "%3B")
    elif path != prefix and not path.startswith(f"{prefix}/"):
        path = prefix if path == "/" else prefix + path
    if pair.startswith(HOST_PREFIX):
        pair = RENAMED_PREFIX + pair.removeprefix(HOST_PREFIX)
    others = [text for text in attributes if text and text.partition("=")[0].strip().lower() != "path"]
    return "; ".join([pair, *others, f"Path={path}"])


def restore_names(cookie: bytes) -> bytes:
    return RENAMED.sub(rb"\1" + HOST_PREFIX.encode(), cookie)


def cookies_for(target: str, cookie: str, set_cookies: list[str]) -> str:
    """The Cookie header that a client would send to `target`, having sent `cookie` and then got `set_cookies`."""
    path = re.split("[?#]", target, maxsplit=1)[0]
    pairs = [pair.strip() for pair in cookie.split(";") if pair.strip()]
    for set_cookie in set_cookies:
        confined_to = attribute(set_cookie, "path") or "/"
        if path != confined_to and not path.startswith(confined_to.removesuffix("/") + "/"):
            continue
        new = restore_names(set_cookie.partition(";")[0].strip().encode("latin-1")).decode("latin-1")
        pairs = [pair for pair in pairs if pair.partition("=")[0] != new.partition("=")[0]]
        if not is_expired(set_cookie):
            pairs.append(new)
    return "; ".join(pairs)


def is_expired(set_cookie: str) -> bool:
    max_age = attribute(set_cookie, "max-age") or ""
    if re.fullmatch(r"-?[0-9]+", max_age):
        return int(max_age) <= 0
    expires = email.utils.parsedate_tz(attribute(set_cookie, "expires") or "")
    return expires is not None and email.utils.mktime_tz(expires) <= time.time()


def attribute(set_cookie: str, name: str) -> str | None:
    """The last one counts."""
    pairs = (text.partition("=") for text in set_cookie.split(";")[1:])
    return {key.strip().lower(): value.strip() for key, _, value in pairs}.get(name)
