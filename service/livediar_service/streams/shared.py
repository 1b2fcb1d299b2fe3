"""What all streams have in common."""

from concurrent.futures import Executor
from dataclasses import dataclass, field

from livediar.models.loading import Models
from livediar.settings import Settings
from livediar_service.hub import Hub
from livediar_service.meetings.log import MeetingLog


@dataclass
class Shared:
    settings: Settings
    hub: Hub
    workers: Executor
    log: MeetingLog
    models: Models
    """The best that has been loaded. A stream changes over to it when nothing is going on."""
    problems: dict[str, str] = field(default_factory=dict)
