"""Where a pod is in its life. `Pod` moves it on, and the front reads it."""

import asyncio
import time

from .messages import App


class Status:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.app: asyncio.Future[App] = loop.create_future()
        self.has_been_ready = False
        self.is_stopping = False
        # Why it is not ready yet, as the end of a sentence.
        self.why = "it is still starting."
        self.calls_in_flight = 0
        self.last_call_ended = time.monotonic()

    @property
    def is_ready(self) -> bool:
        return self.has_been_ready and not self.is_stopping
