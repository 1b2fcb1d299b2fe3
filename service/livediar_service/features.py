"""What the daemon offers beyond diarising, in the order in which it starts."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from livediar.settings import Settings
from livediar_service.daemon import Daemon
from livediar_service.meetings.routes import routes as meeting_routes
from livediar_service.scopes import Scope
from livediar_service.server.routes import serve_streams

Feature = Callable[[Daemon], AbstractAsyncContextManager[None]]
"""Entered before any audio flows or any request is served, and left after every stream has ended."""


def features(settings: Settings) -> Iterator[Feature]:
    yield serve_streams
    yield _serve_meetings


@asynccontextmanager
async def _serve_meetings(daemon: Daemon) -> AsyncIterator[None]:
    daemon.add_routes(meeting_routes(daemon.log, daemon.hub.forget), Scope.FULL)
    yield
