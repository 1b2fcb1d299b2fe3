"""The meeting log in a running daemon.

The event loop's thread owns every tracker. Streams call it directly; any other thread goes through `on_loop`.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event
from typing import TypeVar

from livediar.asr.whisper import Recogniser
from livediar.audio import Samples
from livediar.errors import InvalidValueError, LivediarError, StorageError
from livediar.events import StreamEvent
from livediar.schemas.meetings import Edit, Erase, MeetingDetail, MeetingSummary, Rename
from livediar.transcripts.formats import Format
from livediar_service.config.meeting_settings import MeetingSettings
from livediar_service.core.waiting import call_detached
from livediar_service.meetings.audio import MeetingAudio, Publish
from livediar_service.meetings.clock import ClockSteps
from livediar_service.meetings.commit_gate import CommitGate
from livediar_service.meetings.service import DAY, MeetingService
from livediar_service.meetings.store import changes, persons
from livediar_service.meetings.store.database import Database, folded
from livediar_service.meetings.store.writer import COMMITTED, Writer
from livediar_service.meetings.tracker import MeetingTracker, Run
from livediar_service.meetings.transcriber import Transcriber

T = TypeVar("T")
StartTask = Callable[[str, Coroutine[None, None, None]], asyncio.Task[object]]

TICK = 1.0
RETENTION_CHECK = 3600.0
WORDS_SECONDS = 60.0
_ANSWER_SECONDS = 30.0


class StreamLog:
    """One stream's way into the log. Use it on the event loop, and publish what it returns at once."""

    def __init__(
        self, tracker: MeetingTracker, writer: Writer, gate: CommitGate, on_close: Callable[[str], object]
    ) -> None:
        self.tracker, self._writer, self._gate, self._on_close = tracker, writer, gate, on_close
        self._commit = COMMITTED
        self._in_order = asyncio.Lock()

    async def take(
        self, events: Sequence[StreamEvent], heard: float, samples: Samples | None = None
    ) -> list[StreamEvent]:
        """Log a step of the diariser. Returns its events once they may be published, with the meetings' own."""
        self.tracker.take(events, heard, samples)
        return await self.commit()

    async def close(self, last_events: Sequence[StreamEvent] = ()) -> list[StreamEvent]:
        self._on_close(self.tracker.run.id)
        self.tracker.close(last_events)
        return await self.commit()

    async def commit(self) -> list[StreamEvent]:
        step = self.tracker.collect()
        if step.changes:
            self._commit = self._writer.submit(*step.changes)
        commit = self._commit
        async with self._in_order:
            if step.events:
                await self._gate.wait(commit)
        return step.events


class MeetingLog(MeetingService):
    """Adds what needs the streams. Trouble with the disk or the recogniser shows in `problem`, and stops no stream."""

    def __init__(self, data_dir: Path, settings: MeetingSettings, recogniser: Recogniser | None = None) -> None:
        super().__init__(data_dir, settings)
        self.on_named: Callable[[MeetingSummary, str, str], object] | None = None
        """Called with the meeting, the speaker's id and the name, when the user has named a speaker."""
        self._writer = Writer(self.folder)
        self._gate = CommitGate(self._writer)
        self.transcriber = Transcriber(recogniser, self._writer, self._gate) if recogniser else None
        self._id = secrets.token_hex(6)
        self._run_numbers = count()
        self._clock_steps = ClockSteps(self._shift_clock)
        self._streams: dict[str, tuple[StreamLog, Publish]] = {}
        self._retention_problem: str | None = None
        self._has_logged = False
        self._index_is_behind = Event()
        self._index_is_behind.set()

    @property
    def problem(self) -> str | None:
        words = self.transcriber.problem if self.transcriber else None
        return self._writer.problem or self.recordings.problem or words or self._retention_problem

    def notice(self) -> str:
        """What is logged and where."""
        settings = self.settings
        if not settings.enabled:
            return "Meetings are not logged."
        audio = "AUDIO IS RECORDED" if settings.record else "no audio is recorded"
        words = "WORDS ARE TRANSCRIBED" if settings.transcribe else "no words are kept"
        if days := settings.keep_voices_days:
            words += f"; STRANGERS' VOICE VECTORS ARE KEPT for {days:g} days"
        kept = f"for {settings.keep_days:g} days" if settings.keep_days else "until you delete it"
        quiet = f", except {settings.quiet_hours}" if settings.quiet_hours else ""
        return (
            f"Who spoke when is logged in {self.folder.root}{quiet}, and kept {kept}; {audio} and {words}. "
            "`livediar meetings list` shows the log, and the setting meetings.enabled = false turns it off."
        )

    @asynccontextmanager
    async def running(self, start_task: StartTask) -> AsyncIterator[None]:
        """`start_task` reports work that fails. Streams that have not ended when it is left are closed."""
        self._loop = asyncio.get_running_loop()
        if self.settings.enabled or self.folder.database.exists():
            self._writer.submit(self._close_cut, persons.clear_forgotten, lambda _: self.folder.remove_drafts())
        tasks = [start_task("meeting clock", self._tick()), start_task("meeting retention", self._apply_retention())]
        tasks.append(start_task("search index", self._keep_index()))
        if self.transcriber:
            tasks.append(start_task("transcription", self.transcriber.run()))
        try:
            yield
        finally:
            for stream, publish in list(self._streams.values()):
                publish(await stream.close())
            if self.transcriber:
                await self.transcriber.finish()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._writer.close()
            self.recordings.close()

    def stream(
        self,
        name: str,
        wall_at: Callable[[float], datetime],
        publish: Publish,
        latency: float = 1.0,
        settings: MeetingSettings | None = None,
    ) -> StreamLog:
        """For one diariser, which may have `settings` of its own.

        `publish` takes the events that arise between its steps, and late words after its end.
        """
        settings = settings or self.settings
        recordings = self.recordings if settings.record else None
        transcriber = self.transcriber if settings.transcribe else None
        audio = MeetingAudio(recordings, transcriber, publish, latency) if recordings or transcriber else None
        self._has_logged |= settings.enabled
        run = Run(f"{self._id}-{next(self._run_numbers)}", name, wall_at)
        remove_files = recordings.discard if recordings else self.folder.remove_files
        tracker = MeetingTracker(run, settings, self._clock_steps, audio, remove_files)
        stream = StreamLog(tracker, self._writer, self._gate, lambda run: self._streams.pop(run, None))
        self._streams[run.id] = (stream, publish)
        return stream

    def on_loop(self, function: Callable[[], T]) -> T:
        """The inbox: from another thread, have the trackers' owner call the function and publish what comes of it."""

        async def call() -> T:
            result = function()
            await self._publish_steps()
            return result

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result(_ANSWER_SECONDS)

    def start(self, stream: str | None = None, title: str | None = None) -> MeetingSummary:
        def start() -> str:
            trackers = self._trackers()
            logged = [one for one in trackers if one.settings.enabled]
            if not (logged or self.settings.enabled):
                raise InvalidValueError("meetings are not logged; the setting meetings.enabled turns that on")
            tracker = _choose(trackers if stream else logged or trackers, stream, "is running")
            if not tracker.settings.enabled:
                raise InvalidValueError(f"the settings say that stream {tracker.run.stream!r} is not logged")
            return tracker.start(title or None)

        return self._logged(self.on_loop(start))

    def stop(self, stream: str | None = None) -> MeetingSummary:
        def stop() -> str:
            return _choose([one for one in self._trackers() if one.meeting], stream, "has an open meeting").stop()

        return self._logged(self.on_loop(stop))

    def export(self, meeting: str, format: Format) -> str:
        """Minutes are often wanted the moment that a meeting ends, when its last words are still with Whisper."""
        summary, deadline = self.summary(meeting), time.monotonic() + WORDS_SECONDS
        awaited = self.transcriber.waiting_for if self.transcriber and not summary.open else ()
        while summary.id in awaited and time.monotonic() < deadline:
            time.sleep(0.05)
        return super().export(summary.id, format)

    def edit(self, meeting: str, edit: Edit) -> MeetingDetail:
        self._writer.settle()
        meeting = self.summary(meeting).id
        if isinstance(edit, Erase):
            # What is said later is not meant, whatever end was given.
            for elapsed in self._if_open(meeting, MeetingTracker.hand_over):
                if edit.start >= elapsed:
                    raise InvalidValueError(f"the meeting has only lasted {elapsed:.0f} s so far")
                edit = Erase(start=edit.start, end=min(edit.end, elapsed))
        edited = super().edit(meeting, edit)
        if isinstance(edit, Rename) and self.on_named:
            for speaker in edited.speakers:
                if speaker.name and folded(speaker.name) == folded(edit.name):
                    self.on_named(edited, speaker.id, speaker.name)
        return edited

    def undo(self, meeting: str) -> MeetingDetail:
        self._writer.settle()
        return super().undo(meeting)

    def delete(self, *meetings: str) -> None:
        """One that is open is stopped first."""
        found = [self.summary(meeting).id for meeting in meetings]
        for meeting in found:
            self._if_open(meeting, MeetingTracker.stop)
        super().delete(*found)

    def name_live_speaker(self, stream: str, speaker: str, person: str, name: str) -> None:
        """In the stream's open meeting, also over a name that the user typed before."""
        for meeting in self.on_loop(lambda: [one.meeting for one in self._trackers() if one.run.stream == stream]):
            if meeting:
                self._write(changes.to_meeting(meeting, changes.override_name, speaker, (name, person)))
                self.announce("edited", [meeting])

    def unfinished(self) -> set[str]:
        """The ids of meetings that still wait for a turn's end or for words. Call it on the event loop."""
        waiting = self.transcriber.waiting_for if self.transcriber else ()
        return {*waiting, *(meeting for tracker in self._trackers() for meeting in tracker.unfinished())}

    def settle(self) -> None:
        """Wait until what has been taken so far is on disk, unless the disk is in trouble."""
        self._writer.settle()
        self.recordings.settle()

    def _write(self, change: Callable[[Database], T]) -> T:
        is_settled = self._writer.settle()
        try:
            return super()._write(change)
        finally:
            if not is_settled:  # What waits in memory must not bring back what has just been deleted.
                self._writer.submit(change)

    def alone(self) -> AbstractContextManager[object]:
        return self._writer.paused()

    def _trackers(self) -> list[MeetingTracker]:
        return [stream.tracker for stream, _ in self._streams.values()]

    def _if_open(self, meeting: str, action: Callable[[MeetingTracker], T]) -> list[T]:
        return self.on_loop(lambda: [action(tracker) for tracker in self._trackers() if tracker.meeting == meeting])

    def _logged(self, meeting: str) -> MeetingSummary:
        self.settle()
        if problem := self._writer.problem:
            raise StorageError(problem)
        return self.summary(meeting)

    def _shift_clock(self, seconds: float) -> None:
        if self._has_logged:
            self._writer.submit(partial(changes.shift_clock, self._id, seconds))

    async def _publish_steps(self) -> None:
        for stream, publish in list(self._streams.values()):
            if events := await stream.commit():
                publish(events)

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            self._clock_steps.total()
            self.recordings.retry()
            for tracker in self._trackers():
                tracker.tick()
            await self._publish_steps()

    async def _keep_index(self) -> None:
        """So that no search has to: after an upgrade that takes seconds, and after a deletion a moment."""
        self.on_change.append(lambda change: None if change.kind == "edited" else self._index_is_behind.set())
        busy = set[str | None]()
        while True:
            await asyncio.sleep(TICK)
            if self.transcriber and busy - (busy := {*self.unfinished(), *(one.meeting for one in self._trackers())}):
                self._index_is_behind.set()
            if self._index_is_behind.is_set():
                self._index_is_behind.clear()
                with suppress(LivediarError):  # A search says what is wrong.
                    await call_detached(self.update_index)

    async def _apply_retention(self) -> None:
        while days := self.settings.keep_days:
            # A step of the clock has to reach the log first, or a meeting from just now could look decades old.
            than = time.time() - days * DAY
            self._clock_steps.total()
            try:
                if is_settled := await asyncio.to_thread(self._writer.settle):
                    await asyncio.to_thread(self.delete_older, than)
                self._retention_problem = None
            except LivediarError as error:
                self._retention_problem = f"old meetings were not deleted: {error}"
            await asyncio.sleep(RETENTION_CHECK if is_settled else TICK)


def _choose(trackers: list[MeetingTracker], stream: str | None, condition: str) -> MeetingTracker:
    chosen = [tracker for tracker in trackers if stream in (None, tracker.run.stream)]
    if len(chosen) == 1:
        return chosen[0]
    names = ", ".join(tracker.run.stream for tracker in trackers)
    if chosen:
        raise InvalidValueError(f"more than one stream {condition}; name one of: {names}")
    raise InvalidValueError(
        f"no stream {f'called {stream!r} ' if stream else ''}{condition}" + (names and f"; try {names}")
    )
