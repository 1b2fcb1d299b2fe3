"""What all streams have in common."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field

from livediar.models.listener import Models
from livediar.people.roster import Roster
from livediar.settings import Settings
from livediar_service.hub import Hub
from livediar_service.meetings.log import MeetingLog


@dataclass
class Shared:
    settings: Settings
    hub: Hub
    log: MeetingLog
    models: Models
    """The best that has been loaded. A stream changes over to it when nothing is going on."""
    rosters: dict[str, Roster] = field(default_factory=dict)
    """The enrolled people, by the fingerprint of each speaker model in use."""
    workers: Executor = field(default_factory=lambda: ThreadPoolExecutor(os.cpu_count() or 1, "diarizer"))
    problems: dict[str, str] = field(default_factory=dict)
