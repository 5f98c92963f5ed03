"""Serves an ASGI app, and runs its lifespan."""

import sys

import uvicorn
from uvicorn.lifespan.on import LifespanOn

from ..messages import App, Message, Receive, Scope, Send
from ..protocol import StartError

# These take `root_path` off the start of `path`, as ASGI has had it since 2024. So does Starlette from 0.35 on.
# Any other app routes by `path` as it is, and gets it without the prefix.
CUT_THE_PREFIX = ("django", "quart", "litestar")


class Asgi:
    def __init__(self, app: App) -> None:
        self.app = app
        self.wants_whole_path = any(name in sys.modules for name in CUT_THE_PREFIX) or hasattr(
            sys.modules.get("starlette._utils"), "get_route_path"
        )
        self.failure = ""
        config = uvicorn.Config(self.run_lifespan, interface="asgi3", ws="none", log_config=None, proxy_headers=False)
        self.lifespan = LifespanOn(config)
        # The user may have pinned a uvicorn from before 0.21, which has no state.
        self.state: dict[str, object] = getattr(self.lifespan, "state", {})

    async def run_lifespan(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def note_failure(message: Message) -> None:
            self.failure = message.get("message", "").strip().rpartition("\n")[2]
            await send(message)

        await self.app(scope, receive, note_failure)

    async def start(self) -> None:
        await self.lifespan.startup()
        if self.lifespan.should_exit:
            raise StartError(f"the app's startup failed: {self.failure or 'see its output.'}")

    async def stop(self) -> None:
        if self.lifespan.startup_event.is_set():
            await self.lifespan.shutdown()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["state"] = self.state.copy()
        if self.wants_whole_path and (prefix := scope["root_path"]):
            scope["path"] = prefix + scope["path"]
            scope["raw_path"] = prefix.encode() + scope["raw_path"]
        await self.app(scope, receive, send)
