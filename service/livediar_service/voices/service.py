"""Remembers a voice from a logged meeting, and notes the voices of a new one. With or without a daemon."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from livediar.audio import RATE, Samples
from livediar.errors import EnrolmentError, StorageError
from livediar.files import digest
from livediar.models.listener import Models
from livediar.models.utterance import utterance_vector
from livediar.people.registry import People
from livediar.roster import Roster
from livediar.schemas.meetings import MeetingChange, Remember, Remembered, Rename
from livediar.sides.choosing import sound_of
from livediar.turns import Turn, joined
from livediar_service.meetings.service import DAY, MeetingService
from livediar_service.meetings.store import edits, reading
from livediar_service.meetings.store.database import Database
from livediar_service.meetings.store.meeting import Meeting
from livediar_service.people.service import PeopleService
from livediar_service.voices import recognising
from livediar_service.voices.recognising import Voice
from livediar_service.voices.samples import Sample, VoiceSamples
from livediar_service.voices.speech import PartReader, clean_parts, typical

CANDIDATE_SECONDS, ENROLLED_SECONDS = 45.0, 30.0

LiveSpeech = Callable[[str, Sequence[str]], list[Samples]]
"""What the named stream holds of these speakers."""


class VoiceService:
    """Its calls block."""

    def __init__(self, log: MeetingService, people: People, models: Callable[[], Models]) -> None:
        self.samples = VoiceSamples()
        self.live_speech: LiveSpeech | None = None
        self._log, self._people, self._models = log, people, models
        log.on_change.append(self._drop_deleted)

    def remember(self, meeting: str, speaker: str, name: str) -> Remembered:
        """Name the speaker and enrol their voice. If the voice will not do, nothing changes."""
        asked, meeting = Remember.checked(speaker=speaker, name=name), self._log.summary(meeting).id
        speech = self._speech(meeting, asked.speaker)
        try:
            person = PeopleService(self._people, self._log).enrol(asked.name, speech, rate=RATE)
        except EnrolmentError as error:
            raise EnrolmentError(f"{asked.speaker} cannot be remembered: {error}") from None
        self._log.edit(meeting, Rename(speaker=asked.speaker, name=person.name))
        self._log.tie_person(person.id, person.name)
        self.suggest_again()
        return Remembered(person=person, meeting=self._log.detail(meeting, words=False))

    def voices_of(self, samples: Mapping[str, Sample]) -> dict[str, Voice]:
        model = (models := self._models()).speaker
        for sample in samples.values():
            sample.vectors[model.fingerprint] = utterance_vector(sample.speech, models)
        return {who: Voice(sample.vectors[model.fingerprint], sample.seconds) for who, sample in samples.items()}

    def note(self, meeting: Meeting, heard: Mapping[str, Voice], roster: Roster) -> bool:
        """Within a transaction, when a meeting has ended. Returns whether that may have changed it."""
        talking = {one.id for one in meeting.speakers().values() if one.talk}
        heard = {speaker: voice for speaker, voice in heard.items() if speaker in talking}
        if meeting.edited_spans(only_erased=True):
            return False
        if days := self._log.settings.keep_voices_days:
            recognising.keep(meeting, heard, self._models(), days * DAY)
        by_key = {(meeting.id, speaker): voice for speaker, voice in heard.items()}
        return bool(recognising.suggest(meeting.db, by_key, roster) or (days and heard))

    def note_ended(self, meeting_id: str, samples: Mapping[str, Sample], roster: Roster) -> None:
        """A stream's samples, which are already held. Those of voices that are not in the meeting are let go."""
        with self._log.opened() as db:
            meeting = Meeting.find(db, meeting_id)
            present = meeting.speakers() if meeting and not meeting.edited_spans(only_erased=True) else {}
        self.samples.drop(lambda of, speaker: of == meeting_id and speaker not in present)
        heard = self.voices_of({speaker: sample for speaker, sample in samples.items() if speaker in present})

        def note(db: Database) -> list[str]:
            return [meeting_id] if (found := Meeting.find(db, meeting_id)) and self.note(found, heard, roster) else []

        if heard and (roster.people or self._log.settings.keep_voices_days):
            self._log.change(note)

    def suggest_again(self) -> None:
        """For each speaker whose voice is still known, now that the enrolled people have changed."""
        models = self._models()
        roster, model = self._people.roster(models), models.speaker
        in_memory = {
            key: Voice(sample.vectors[model.fingerprint], sample.seconds)
            for key, sample in self.samples.all().items()
            if model.fingerprint in sample.vectors
        }
        with suppress(StorageError):  # They are only suggestions.
            self._log.change(
                lambda db: recognising.suggest(db, recognising.kept_voices(db, models) | in_memory, roster)
            )

    def _speech(self, meeting_id: str, speaker: str) -> Samples:
        summary = self._log.summary(meeting_id)
        with self._log.opened() as db:
            meeting = reading.find(db, meeting_id)
            ids, is_erased = edits.ids_of(meeting, speaker), bool(meeting.edited_spans(only_erased=True))
            turns = [Turn(turn.speaker, turn.start / 1000, turn.end / 1000) for turn in meeting.turns()]
            query = "SELECT source, digest, channel FROM meetings WHERE key = ?"
            path, content, channel = db.execute(query, (meeting.key,)).fetchone()
        source = Path(path) if path and _still_holds(Path(path), content) else None
        if recording := source or (self._log.folder.audio(meeting_id) if summary.audio else None):
            turns = joined(replace(turn, speaker=ids[0]) if turn.speaker in ids else turn for turn in turns)
            with closing(sound_of(recording, channel if source else None)) as blocks:
                sounds = PartReader(clean_parts(turns, ids[0], CANDIDATE_SECONDS)).read(blocks).get(ids[0], [])
            if not sounds:
                raise EnrolmentError(f"{speaker} never talks alone for long enough to be remembered")
            return typical(sounds, self._models(), ENROLLED_SECONDS)
        held = [one.speech for (of, who), one in self.samples.all().items() if of == meeting_id and who in ids]
        if not held and summary.open and self.live_speech and not is_erased:
            held = self.live_speech(summary.stream, ids)
        if not sum(map(len, held)):
            why = f"{path} has been moved or changed; import it again from where it is" if path else None
            raise EnrolmentError(
                f"none of the speech of {speaker} is kept: {why or _NO_SAMPLE}. `meetings rename` gives the name alone"
            )
        return np.concatenate(held)

    def _drop_deleted(self, change: MeetingChange) -> None:
        if change.kind in ("erased", "deleted"):
            self.samples.drop(lambda meeting, _: meeting in change.meetings)


_NO_SAMPLE = (
    "without a recording, the daemon holds a sample of those who talked alone, for a day, "
    "until it stops or part of the meeting is erased"
)


def _still_holds(path: Path, content: str) -> bool:
    with suppress(OSError, ValueError):
        return path.is_file() and digest(path) == content
    return False
