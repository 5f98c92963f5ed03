"""Keeps other deployments out of a database while the app's own tool migrates it, as tasks/command/alone.ts does."""

import contextlib
import os
import ssl
import time
from typing import Any, Self

import pg8000.native

from ..protocol import MIGRATIONS_LOCK

CONNECT_SECONDS = 60
CHECK_SECONDS = 1
END_SESSIONS = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = :name"
FAILURES = (pg8000.native.Error, OSError)


class Turn:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.deadline = time.monotonic() + limit
        self.tool_name = f"sless-migrations-{os.urandom(4).hex()}"
        self.checked_at = 0.0
        self.is_lost = False

    def __enter__(self) -> Self:
        self.connection = connect(min(self.deadline, time.monotonic() + CONNECT_SECONDS))
        while not self.connection.run(f"SELECT pg_try_advisory_lock({MIGRATIONS_LOCK})")[0][0]:
            if time.monotonic() >= self.deadline:
                raise TimeoutError(
                    f"timeoutSec ({self.limit}) ran out while another deployment held advisory lock "
                    f"{MIGRATIONS_LOCK} to migrate this database. Run again once it has ended."
                )
            time.sleep(0.1)
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(*FAILURES):
            last = connect(0) if self.is_lost else self.connection
            last.run(END_SESSIONS, name=self.tool_name)
            last.close()
        if self.is_lost:
            raise ConnectionError("The command was ended, since the connection that held its lock broke.")

    def seconds_left(self) -> float:
        return max(1, self.deadline - time.monotonic())

    def is_held(self) -> bool:
        if time.monotonic() - self.checked_at >= CHECK_SECONDS:
            self.checked_at = time.monotonic()
            try:
                self.connection.run("SELECT")
            except FAILURES:
                self.is_lost = True
        return not self.is_lost


def connect(deadline: float) -> Any:
    """Tries until the deadline: a new database refuses connections for a while."""
    env = os.environ
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if "DB_CA" in env:
        tls.load_verify_locations(cadata=env["DB_CA"])
    else:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    while True:
        try:
            return pg8000.native.Connection(
                env["PGUSER"],
                host=env["PGHOST"],
                port=int(env["PGPORT"]),
                database=env["PGDATABASE"],
                password=env["PGPASSWORD"],
                ssl_context=tls,
                application_name="sless-migrations",
                timeout=30,
            )
        except FAILURES as error:
            if time.monotonic() >= deadline or isinstance(error, ssl.SSLCertVerificationError):
                raise ConnectionError(
                    f'Cannot connect to database "{env["PGDATABASE"]}" at {env["PGHOST"]}:{env["PGPORT"]}: {error}'
                ) from error
            time.sleep(0.5)
