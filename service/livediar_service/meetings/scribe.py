"""Recognises every stream's passages on one thread, which gets only the CPU that the diariser leaves."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread, get_native_id

from livediar.errors import LivediarError
from livediar.transcription.passages import Passage
from livediar.transcription.whisper import Recogniser
from livediar.transcripts.words import Word
from livediar_service.meetings.sitting import Sitting
from livediar_service.store.changes import to_meeting
from livediar_service.store.database import Folder
from livediar_service.store.words import add_words
from livediar_service.store.writer import Writer

LONGEST_BACKLOG = 1800.0
"""Seconds of speech that may wait, in 115 MB. What comes on top gets no words."""
NICENESS = 10

Tell = Callable[[list[Word]], object]


class Scribe:
    def __init__(self, recogniser: Recogniser, writer: Writer, folder: Folder) -> None:
        self.problem: str | None = None
        self._recogniser, self._writer, self._folder = recogniser, writer, folder
        self._queue: SimpleQueue[tuple[Sitting, Passage, Tell] | None] = SimpleQueue()
        self._waiting = 0.0
        self._lock = Lock()
        self._is_abandoned = False
        self._thread = Thread(target=self._run, name="scribe", daemon=True)
        self._thread.start()

    def submit(self, sitting: Sitting, passage: Passage, tell: Tell) -> None:
        with self._lock:
            if self._waiting > LONGEST_BACKLOG:
                self.problem = (
                    "transcription cannot keep up and leaves speech out; choose a smaller transcription.model"
                )
                return
            self._waiting += passage.end - passage.start
        self._queue.put((sitting, passage, tell))

    def close(self, timeout: float = 30.0) -> None:
        """Work off the backlog for at most that long."""
        self._queue.put(None)
        self._thread.join(timeout)
        self._is_abandoned = True
        self._thread.join(timeout / 3)

    def _run(self) -> None:
        # Only Linux has a priority for each thread. The model's own threads inherit it.
        if sys.platform == "linux":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, get_native_id(), NICENESS)
        self._attempt(self._recogniser.load)
        while (job := self._queue.get()) and not self._is_abandoned:
            self._attempt(lambda: self._transcribe(*job))

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            work()
        except (LivediarError, RuntimeError, MemoryError) as error:
            self.problem = str(error)
        else:
            if self._waiting < LONGEST_BACKLOG / 2:
                self.problem = None

    def _transcribe(self, sitting: Sitting, passage: Passage, tell: Tell) -> None:
        with self._lock:
            self._waiting -= passage.end - passage.start
        if words := self._recogniser.recognise(passage):
            own = [Word(word.start - sitting.begin, word.end - sitting.begin, word.text) for word in words]
            self._writer.wait(
                self._writer.submit(to_meeting(sitting.id, add_words, self._folder.words(sitting.id), own))
            )
            tell(words)
