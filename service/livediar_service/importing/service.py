"""Hears one recording, and logs it whole or not at all. Commands and routes both call it."""

import hashlib
import os
import secrets
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np

from livediar.asr.apart import RecogniserProcess
from livediar.asr.recording import passages
from livediar.audio import RATE, Samples
from livediar.audio.decode import audio_seconds
from livediar.errors import AudioError, StorageError
from livediar.models.listener import Models
from livediar.recordings import diarize
from livediar.roster import Roster
from livediar.schemas.meetings import Imported, ImportQuery
from livediar.schemas.recordings import Progress
from livediar.sides.choosing import sound_of
from livediar.transcripts.result import Diarization
from livediar.transcripts.words import Word
from livediar.turns import Turn
from livediar_service.config.loading import recogniser_for
from livediar_service.config.settings import Settings
from livediar_service.importing.dating import start_of
from livediar_service.meetings.service import MeetingService
from livediar_service.meetings.store import changes
from livediar_service.meetings.store.database import Database, transaction
from livediar_service.meetings.store.meeting import Meeting, milliseconds
from livediar_service.meetings.store.opus import OpusWriter
from livediar_service.meetings.store.words import add_words
from livediar_service.voices.recognising import Voice
from livediar_service.voices.samples import SECONDS_EACH, Sample, samples_of
from livediar_service.voices.service import VoiceService
from livediar_service.voices.speech import PartReader, clean_parts


@dataclass(frozen=True)
class _Heard:
    """All that is stored of a recording."""

    query: ImportQuery
    digest: str
    started: float
    result: Diarization
    roster: Roster
    voices: Mapping[str, Voice]
    words: list[Word] | None
    audio: BinaryIO | None


class ImportService:
    """Its calls block. Several threads and processes may import at once."""

    def __init__(
        self,
        settings: Settings,
        log: MeetingService,
        voices: VoiceService,
        *,
        whisper_threads: int = 1,
        holds_samples: bool = True,
    ) -> None:
        """A command ends before anyone could use the samples of voices that a daemon holds."""
        self._settings, self._log, self._voices = settings, log, voices
        self._whisper_threads, self._holds_samples = whisper_threads, holds_samples

    def import_file(
        self, file: BinaryIO, query: ImportQuery, models: Models, roster: Roster, tell: Callable[[Progress], object]
    ) -> Imported:
        """The sound is read for the turns, and then once more for all that depends on them.

        What `tell` raises ends the import.
        """
        kept, seconds = self._settings.meetings, audio_seconds(file)
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        if known := self._known(digest, query.path):
            return known
        self._log.check_kept(_start(file, query, seconds or 0) + (seconds or 0))
        with self._log.folder.locked(create=True), self._log.opened(create=True):
            pass  # Only a log that exists notes who is forgotten while this is heard.

        def progress(heard: float) -> None:  # Finding words counts as much as finding turns.
            tell(Progress(heard=heard / (1 + kept.transcribe), seconds=seconds))

        def again(heard: float) -> Iterator[Samples]:
            for block in sound_of(file, query.channel):
                progress(heard := heard + kept.transcribe * len(block) / RATE)
                yield block

        with self._recogniser() as recogniser, self._draft() as draft:
            result = diarize(file, people=roster, models=models, channels=query.channels, on_progress=progress)
            if not result.turns:
                raise AudioError("nobody speaks in it")
            sampled = [
                one.id
                for one in result.speakers
                if self._holds_samples or (not one.person and (roster.people or kept.keep_voices_days))
            ]
            samples, words = _samples_and_words(again(result.duration), result.turns, sampled, draft, recogniser)
            started, voices = _start(file, query, result.duration), self._voices.voices_of(samples)
            imported = self._store(_Heard(query, digest, started, result, roster, voices, words, draft))
        if imported.is_new:
            self._voices.samples.add(imported.meeting.id, samples)
            self._log.announce("added", [imported.meeting.id])
        return imported

    def _known(self, digest: str, path: str | None) -> Imported | None:
        """If the file has moved, its new place is noted."""
        with self._log.opened() as db:
            row = db.execute("SELECT id FROM meetings WHERE digest = ?", (digest,)).fetchone()
            if row and path:
                db.execute("UPDATE meetings SET source = ?1 WHERE digest = ?2 AND source IS NOT ?1", (path, digest))
        return Imported(meeting=self._log.summary(row[0]), is_new=False) if row else None

    def _store(self, heard: _Heard) -> Imported:
        folder, meeting = self._log.folder, secrets.token_hex(5)
        with folder.locked(create=True), self._log.opened(create=True) as db:
            if known := self._known(heard.digest, None):  # It has come in meanwhile.
                return known
            # After a kill, this row has the meeting's files removed with it.
            changes.add_meeting(meeting, heard.query.stream, f"import-{meeting}", heard.started, db)
            try:
                if heard.audio:
                    heard.audio.seek(0)
                    folder.audio(meeting).touch(mode=0o600)
                    with folder.audio(meeting).open("wb") as audio:
                        shutil.copyfileobj(heard.audio, audio)
                with transaction(db):
                    self._fill(db, meeting, heard)
            except BaseException:
                folder.remove_files(meeting)
                db.execute("DELETE FROM meetings WHERE id = ?", (meeting,))
                raise
        folder.set_aside()
        return Imported(meeting=self._log.summary(meeting), is_new=True, notes=heard.result.notes)

    def _fill(self, db: Database, meeting_id: str, heard: _Heard) -> None:
        meeting, result, query = Meeting.find(db, meeting_id), heard.result, heard.query
        assert meeting
        turns = [Turn(turn.speaker, milliseconds(turn.start), milliseconds(turn.end)) for turn in result.turns]
        changes.add_turns(meeting, turns, {one.id: (one.name, one.person) for one in result.speakers})
        if heard.words is not None:
            add_words(meeting, self._log.folder.words(meeting_id), heard.words)
        # Someone who was forgotten meanwhile has no name here, but must not be kept as a stranger either.
        named = {one.id for one in result.speakers if one.person}
        self._voices.note(meeting, {who: one for who, one in heard.voices.items() if who not in named}, heard.roster)
        length = milliseconds(result.duration)
        meeting.update(digest=heard.digest, source=query.path, channel=query.channel)
        meeting.update(state="closed", title=query.title or None, length=length)

    @contextmanager
    def _recogniser(self) -> Iterator[RecogniserProcess | None]:
        settings = self._settings
        if not settings.meetings.transcribe:
            yield None
            return
        with closing(RecogniserProcess(recogniser_for(settings, self._whisper_threads))) as recogniser:
            recogniser.recognise(None)  # A model that cannot be had shows before the work.
            yield recogniser

    @contextmanager
    def _draft(self) -> Iterator[BinaryIO | None]:
        """For the audio. It has no name, so a kill leaves nothing of it."""
        if not self._settings.meetings.record:
            yield None
            return
        try:
            with TemporaryFile(dir=self._settings.data_dir) as draft:
                yield draft
        except OSError as error:
            raise StorageError(f"cannot write the recording in {self._settings.data_dir}: {error.strerror}") from None


def _start(file: BinaryIO, query: ImportQuery, seconds: float) -> float:
    return query.started.timestamp() if query.started else start_of(file, query.modified, seconds)


def _recorded(blocks: Iterator[Samples], draft: BinaryIO) -> Iterator[Samples]:
    writer, position = OpusWriter(os.fdopen(os.dup(draft.fileno()), "wb", buffering=0)), 0
    try:
        for block in blocks:
            writer.write(position, block)
            position += len(block)
            yield block
        writer.close()
    finally:
        writer.abandon()


def _samples_and_words(
    blocks: Iterator[Samples],
    turns: Sequence[Turn],
    speakers: list[str],
    draft: BinaryIO | None,
    recogniser: RecogniserProcess | None,
) -> tuple[dict[str, Sample], list[Word] | None]:
    """It also records in the draft, and reads no further than these three need."""
    parts = PartReader(part for speaker in speakers for part in clean_parts(turns, speaker, SECONDS_EACH))
    whole, words = map(parts.take, _recorded(blocks, draft) if draft else blocks), None
    if recogniser:
        words = [word for passage in passages(whole, turns) for word in recogniser.recognise(passage)]
    elif draft:
        deque(whole, maxlen=0)
    return samples_of({speaker: np.concatenate(own) for speaker, own in parts.read(blocks).items()}), words
