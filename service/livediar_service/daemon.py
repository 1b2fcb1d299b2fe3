"""What a feature of the daemon can reach. Everything here is used on the event loop."""

import asyncio
import logging
import time
from datetime import UTC, datetime

from livediar.endpoint import Endpoint
from livediar.models.listener import Models
from livediar.protocol import Error
from livediar_service.server.app import Application
from livediar_service.streams.registry import Streams
from livediar_service.streams.shared import Shared

logger = logging.getLogger(__name__)


class Daemon:
    def __init__(self, shared: Shared, application: Application, endpoint: Endpoint) -> None:
        self.settings = shared.settings
        self.hub = shared.hub
        self.log = shared.log
        self.problems = shared.problems
        self.endpoint = endpoint
        self.application = application
        self.add_routes = application.add_routes
        self.streams = Streams(shared)
        self.enrolled = ()
        self.ready = asyncio.Event()
        self.stopping = asyncio.Event()
        self._shared = shared

    @property
    def models(self) -> Models:
        return self._shared.models

    def adopt_models(self, models: Models) -> None:
        """New streams start with these, and the others change over between meetings."""
        self._shared.models = models

    def report(self, part: str, problem: str | None) -> None:
        """Say that a part of the daemon is failing, or with None that it has recovered."""
        if problem == self.problems.get(part):
            return
        if problem is None:
            logger.info("%s: working again", part)
            del self.problems[part]
        else:
            logger.error("%s: %s", part, problem)
            self.problems[part] = problem
            self.hub.publish(Error(code="failure", message=f"{part}: {problem}"), wall=datetime.now(UTC))
        for stream in self.streams.values():
            stream.announce()

    def stuck_for(self) -> float:
        """Seconds for which the slowest stream has been at one step. Small while the audio loop makes progress."""
        now = time.monotonic()
        return max((now - (stream.runner.busy_since or now) for stream in self.streams.values()), default=0.0)
