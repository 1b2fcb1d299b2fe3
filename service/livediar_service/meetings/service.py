"""Reads, corrects and deletes logged meetings. Commands and routes both call it, with or without a daemon."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from livediar.errors import InvalidValueError, NotFoundError, StorageError
from livediar.schemas.meetings import (
    ChangeKind,
    Edit,
    Erase,
    Hit,
    MeetingChange,
    MeetingDetail,
    MeetingSummary,
    PersonStats,
    Query,
    Redate,
    Search,
    StatsQuery,
)
from livediar.transcripts.export import Format, as_data, export
from livediar.turns import side_of
from livediar_service.config.meeting_settings import MeetingSettings
from livediar_service.meetings.search import search
from livediar_service.meetings.stats.counting import stats
from livediar_service.meetings.store import changes, edits, history, index, persons, reading
from livediar_service.meetings.store.database import Database, connect, transaction
from livediar_service.meetings.store.deleting import scrub, with_room
from livediar_service.meetings.store.folder import Folder, having_log_open
from livediar_service.meetings.store.meeting import Meeting, Span
from livediar_service.meetings.store.recordings import Recordings
from livediar_service.meetings.store.words import erase_words

if TYPE_CHECKING:
    from livediar.audio import Samples

T = TypeVar("T")

DAY = 86_400


class MeetingService:
    """Its calls block, and suit any thread or process. A meeting is given by its id, the start of that, or `last`."""

    def __init__(self, data_dir: Path, settings: MeetingSettings | None = None) -> None:
        self.folder = Folder(data_dir)
        self.settings = settings or MeetingSettings()
        self.recordings = Recordings(self.folder)
        self.on_change: list[Callable[[MeetingChange], object]] = []
        """Each is called once a change is committed, on the thread that made it."""

    def list(self, **terms: object) -> Sequence[MeetingSummary]:
        """Newest first. The terms are a `Query`'s."""
        return [MeetingSummary.model_validate(fields) for fields in self.list_data(Query.checked(**terms))]

    def list_data(self, query: Query) -> Sequence[dict[str, Any]]:
        """The same as plain JSON, which is sent faster."""
        with self.opened() as db:
            return [fields for fields, _ in reading.listed(db, self.folder, **dict(query))]

    def search(self, text: str, **terms: object) -> Sequence[Hit]:
        """The terms are a `Search`'s."""
        with self._explained(), self.folder.locked(), self.opened() as db:
            return search(db, self.folder, Search.checked(text=text, **terms))

    def stats(self, **terms: object) -> Sequence[PersonStats]:
        """The terms are a `StatsQuery`'s."""
        with self.opened() as db:
            return stats(db, StatsQuery.checked(**terms))

    def update_index(self) -> None:
        """Do now what the next search would have to."""
        with self.opened() as db:
            parts = index.Index(db, self.folder)
        with self._explained():
            parts.update()

    def summary(self, meeting: str) -> MeetingSummary:
        with self.opened() as db:
            return reading.summary_of(reading.find(db, meeting), self.folder)[0]

    def detail(self, meeting: str, *, words: bool = True) -> MeetingDetail:
        return MeetingDetail.model_validate(self.detail_data(meeting, words))

    def detail_data(self, meeting: str, words: bool) -> dict[str, object]:
        """The same as plain JSON, in which a long transcript is sent twice as fast."""
        with self.opened() as db:
            summary, transcript = reading.read(db, self.folder, meeting)
            undo = history.latest(reading.find(db, summary.id))
        data, fields = as_data(transcript, words), summary.model_dump(mode="json")
        listed = {speaker["name"] or speaker["id"]: speaker for speaker in fields["speakers"]}
        speakers = [listed[speaker["name"] or speaker["id"]] | speaker for speaker in data["speakers"]]
        return data | fields | {"speakers": speakers} | {"undo": undo[1] if undo else None}

    def export(self, meeting: str, format: Format) -> str:
        with self.opened() as db:
            summary, transcript = reading.read(db, self.folder, meeting)
        return export(replace(transcript, title=summary.id) if format == Format.RTTM else transcript, format)

    def audio_file(self, meeting: str) -> Path:
        summary = self.summary(meeting)
        if not summary.audio:
            raise NotFoundError(f"meeting {summary.id} has no recording; meetings.record turns recording on")
        return self.folder.audio(summary.id)

    def audio(self, meeting: str) -> bytes:
        with self._explained():
            return self.audio_file(meeting).read_bytes()

    def speech_of(self, meeting: str, speaker: str, seconds: float = 30) -> "Samples":
        """The first seconds of the recording in which the speaker with that id talks alone."""
        from livediar_service.meetings.store.opus import read_spans  # It loads FFmpeg.

        with self.opened() as db:
            summary, transcript = reading.read(db, self.folder, meeting)
        return read_spans(self.audio_file(summary.id), side_of(speaker, transcript.spoken, with_overlap=False), seconds)

    def edit(self, meeting: str, edit: Edit) -> MeetingDetail:
        summary = self.summary(meeting)
        if isinstance(edit, Redate):
            if summary.open:
                raise InvalidValueError(f"meeting {summary.id} is still open, so its date is now")
            self.check_kept(edit.started.timestamp() + summary.duration)
        if isinstance(edit, Erase):
            with self._scrubbing("erased", [summary.id], (edit.start, edit.end)):
                self.recordings.silence(summary.id, *self._write(partial(self._erase, summary.id, edit)))
        else:
            self.change(lambda db: edits.apply_edit(reading.find(db, summary.id), edit))
        return self.detail(summary.id, words=False)

    def undo(self, meeting: str) -> MeetingDetail:
        """Take back the meeting's latest correction."""
        meeting = self.summary(meeting).id
        self.change(lambda db: history.undo(reading.find(db, meeting)))
        return self.detail(meeting, words=False)

    def delete(self, *meetings: str) -> None:
        with self.opened() as db:
            found = [reading.find(db, meeting).id for meeting in meetings]
        with self._scrubbing("deleted", found):
            # The files go first, which makes room on a full disk, and again, for words that came in between.
            for meeting in found:
                self.recordings.discard(meeting).result()
            drops = [changes.to_meeting(meeting, changes.drop, self.folder.remove_files) for meeting in found]
            self._write(lambda db: [drop(db) for drop in drops])

    def check_kept(self, ended: float) -> None:
        """Refuse a date that would have the meeting deleted at once."""
        if (days := self.settings.keep_days) and ended < time.time() - days * DAY:
            raise InvalidValueError(f"it would be deleted at once, being older than meetings.keep_days ({days:g})")

    def expire_voices(self, kept_before: float = 0) -> None:
        """Delete the voice vectors whose time is up, and those that were stored before this POSIX time."""
        old, terms = "FROM voices WHERE expires < ? OR kept < ?", (time.time(), kept_before)
        with self.opened() as db:
            is_needed = db.execute(f"SELECT 1 {old}", terms).fetchone()
        if is_needed:
            with self._scrubbing("edited"):
                self._write(lambda db: db.execute(f"DELETE {old}", terms))

    def delete_older(self, than: float) -> None:
        """Closed meetings that ended before this POSIX time."""
        with self.opened() as db:
            query = "SELECT id FROM meetings WHERE state IN ('closed', 'cut') AND started + length / 1000.0 < ?"
            old = [meeting for (meeting,) in db.execute(query, (than,))]
        if old:
            self.delete(*old)

    def meetings_of(self, person: str, name: str) -> int:
        """How many hold the person, by id or by a name that was typed. The next three return how many they changed."""
        with self.opened() as db:
            query = f"SELECT count(DISTINCT meeting) FROM speakers WHERE talk AND {persons.IS_PERSON}"
            return int(db.execute(query, (person, name)).fetchone()[0])

    def rename_person(self, person: str, old_name: str, new_name: str) -> int:
        count = self._write(partial(persons.rename, person, old_name, new_name))
        self.announce("edited")
        return count

    def tie_person(self, person: str, name: str) -> int:
        """Speakers who were given that name by hand become the enrolled person."""
        return self.rename_person(person, name, name)

    def forget_person(self, person: str, name: str, erase_name: bool) -> int:
        """Call it before the streams learn that the person is gone."""
        with self.opened() as db:
            has_voices = db.execute("SELECT 1 FROM voices").fetchone()
        forget = partial(self._write, partial(persons.forget, person, name, erase_name))
        if erase_name or has_voices:
            with self._scrubbing("edited"):
                return forget()
        count = forget()
        self.announce("edited")
        return count

    def check(self) -> None:
        """Read the whole log, and raise a `StorageError` if it is damaged."""
        with self.opened() as db:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(f"it is damaged ({verdict.splitlines()[-1]})")

    def recover(self) -> None:
        """Close the meetings that a dead daemon left open. Only for when none is running."""
        with self.opened() as db:
            is_needed = db.execute("SELECT 1 FROM meetings WHERE state IN ('forming', 'open')").fetchone()
        if is_needed:
            with self.folder.locked():  # An import that is just being stored looks the same.
                self._write(self._close_cut)
            self.recordings.settle()
        self.expire_voices()

    def change(self, work: Callable[[Database], Iterable[str]], kind: ChangeKind = "edited") -> None:
        """Commit work that returns the ids of the meetings that it changed."""
        with self.opened() as db, transaction(db):
            changed = tuple(dict.fromkeys(work(db)))
        if changed:
            self.announce(kind, changed)

    def announce(self, kind: ChangeKind, meetings: Iterable[str] = (), span: Span | None = None) -> None:
        """Every change that the diariser has not made itself ends here."""
        for listener in tuple(self.on_change):
            listener(MeetingChange(kind=kind, meetings=tuple(meetings), span=span))

    def _close_cut(self, db: Database) -> None:
        for meeting in changes.close_cut_meetings(self.folder, db):
            self.recordings.mend(meeting)

    def _erase(self, meeting_id: str, span: Erase, db: Database) -> Span:
        """Returns the span of audio that goes with it."""
        if not (meeting := Meeting.find(db, meeting_id)):
            return span.start, span.end
        heard = erase_words(meeting, self.folder.words(meeting.id), span.start, span.end)
        edits.apply_edit(meeting, span)
        return heard

    def _write(self, change: Callable[[Database], T]) -> T:
        """Commit a change that must also work on a full disk."""

        def commit(db: Database) -> T:
            with transaction(db):
                return change(db)

        with self._explained():
            return with_room(self.folder, commit, self.alone)

    def alone(self) -> AbstractContextManager[object]:
        """Keeps the daemon's writer out of the log."""
        return nullcontext()

    @contextmanager
    def _scrubbing(self, kind: ChangeKind, meetings: Sequence[str] = (), span: Span | None = None) -> Iterator[None]:
        """No copy stays of what the block deletes. It is announced even if it fails, as part of it may be done."""
        try:
            with self._explained(), self.folder.locked():
                with self.opened() as db:
                    keys = {found.key for one in meetings if (found := Meeting.find(db, one))}
                with index.forgetting(self.folder, keys):
                    self.recordings.remove_drafts()
                    yield
                    with_room(self.folder, scrub, self.alone)
        finally:
            self.announce(kind, meetings, span)

    @contextmanager
    def opened(self, create: bool = False) -> Iterator[Database]:
        with self._explained(), closing(connect(self.folder, create=create)) as db, having_log_open():
            yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            if getattr(error, "sqlite_errorname", None) == "SQLITE_READONLY":
                cause = "it is read-only, or the disk is too full to bring it up to this version"
            raise StorageError(f"cannot use the meeting log {self.folder.database}: {cause}") from error
