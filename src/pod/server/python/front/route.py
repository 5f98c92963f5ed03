"""Tells the app where it is: under /fn/<namespace>/<name>, or at the root of a host of its own."""

import functools
import ipaddress
import re
from urllib.parse import unquote, urljoin, urlsplit

from ..messages import Scope
from .cookies import restore_names

INTERNAL_HOST = re.compile(rb"[a-z0-9-]+\.sless-fn-[a-z0-9-]+(\.svc(\.cluster\.local)?\.?)?(:\d+)?", re.IGNORECASE)
DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# No app gets these from a caller.
NEVER_PASSED = frozenset(
    (b"x-forwarded-for", b"x-forwarded-prefix", b"x-sless-wrapper", b"x-sless-key", b"x-sless-from", b"x-sless-probe"),
)
# Under /fn the route says these, and not the caller.
SAID_BY_ROUTE = NEVER_PASSED | {
    b"host",
    b"forwarded",
    b"x-forwarded-host",
    b"x-forwarded-port",
    b"x-forwarded-proto",
    b"x-forwarded-protocol",
    b"x-forwarded-scheme",
    b"x-forwarded-ssl",
}


class Route:
    def __init__(self, url: str) -> None:
        """`url` is the function's URL under /fn, or "" if the pod was not told."""
        parts = urlsplit(url)
        self.scheme = parts.scheme
        self.default_port = DEFAULT_PORTS.get(parts.scheme, "")
        self.host = parts.netloc.lower().removesuffix(self.default_port).encode()
        self.hosts = (self.host, self.host + self.default_port.encode()) if url else ()
        self.prefix = parts.path.rstrip("/")
        self.raw_prefix = self.prefix.encode()
        self.headers = [
            (b"host", self.host),
            (b"x-forwarded-host", self.host),
            (b"x-forwarded-proto", self.scheme.encode()),
            (b"x-forwarded-prefix", self.raw_prefix),
        ]

    def is_internal(self, host: bytes) -> bool:
        return bool(self.hosts) and is_service_name(host)

    def place(self, scope: Scope, fields: dict[bytes, bytes], is_internal: bool) -> None:
        """Edits the scope. Afterwards `root_path` is the prefix, if the call has one, and `path` is what follows it."""
        if is_internal or fields.get(b"host", b"").lower() in self.hosts:
            headers = self.headers + [field for field in scope["headers"] if field[0] not in SAID_BY_ROUTE]
            if b"__Secure-" in fields.get(b"cookie", b""):
                headers = [(name, restore_names(value) if name == b"cookie" else value) for name, value in headers]
            scope["headers"], scope["root_path"] = headers, self.prefix
            if scope["raw_path"].startswith(self.raw_prefix):
                scope["raw_path"] = self.cut(scope["raw_path"].decode("latin-1")).encode("latin-1")
                scope["path"] = unquote(scope["raw_path"])
            is_secure = self.scheme == "https"
        else:
            scope["headers"] = [field for field in scope["headers"] if field[0] not in NEVER_PASSED]
            is_secure = fields.get(b"x-forwarded-proto", b"").lower() in (b"https", b"wss")
        if is_secure:
            scope["scheme"] = "https" if scope["type"] == "http" else "wss"
        if address := last_address(fields.get(b"x-forwarded-for", b"")):
            scope["client"] = (address, 0)
        if scope["client"]:
            scope["headers"].append((b"x-forwarded-for", scope["client"][0].encode()))

    def contains(self, path: str) -> bool:
        return path == self.prefix or path.startswith(f"{self.prefix}/")

    def cut(self, path: str) -> str:
        return (path.removeprefix(self.prefix) or "/") if self.contains(path) else path

    def locate(self, location: str, app_path: str) -> tuple[str, bool]:
        """The Location to send for the app's own, and whether it is inside the function."""
        origin = f"{self.scheme}://{self.host.decode()}"
        try:
            url = urlsplit(urljoin(origin + app_path, location))
        except ValueError:
            return location, False
        if url.scheme not in DEFAULT_PORTS or url.netloc.lower().encode() not in self.hosts:
            return location, False
        # urljoin drops an empty query, so the end is taken from what the app wrote.
        end = location[len(re.split("[?#]", location, maxsplit=1)[0]) :]
        if self.contains(url.path):
            return url.path + end, True
        if url.path.startswith("/fn/"):
            return origin + url.path + end, False
        return self.prefix + (url.path or "/") + end, True


@functools.lru_cache(maxsize=16)
def is_service_name(host: bytes) -> bool:
    return bool(INTERNAL_HOST.fullmatch(host))


@functools.lru_cache(maxsize=256)
def last_address(forwarded_for: bytes) -> str | None:
    """The ingress writes the last entry. The caller may have written the others."""
    try:
        return str(ipaddress.ip_address(forwarded_for.rpartition(b",")[2].strip().decode("latin-1")))
    except ValueError:
        return None
