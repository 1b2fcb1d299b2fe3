"""Says who a meeting's unnamed speakers may be: someone enrolled, or someone from an earlier meeting."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from livediar.audio import Floats
from livediar.models.interface import unit
from livediar.models.listener import Models
from livediar.models.recognition import calibration_of
from livediar.models.utterance import voice_models
from livediar.roster import Person, Roster
from livediar_service.meetings.store import voices
from livediar_service.meetings.store.database import Database
from livediar_service.meetings.store.meeting import Meeting

PROBABLE = 0.5
"""The probability from which a name is suggested."""
BACK = 0.999
"""The probability from which a speaker is someone from an earlier meeting. A mistake would spread a name."""
LEAST_KEPT_SECONDS = 4.0


class Voice(NamedTuple):
    vector: Floats
    seconds: float


def suggest(db: Database, heard: Mapping[tuple[str, str], Voice], roster: Roster) -> list[str]:
    """For these meetings' speakers. Returns the meetings in which a suggestion changed."""
    if not (heard and roster.people):
        return []
    changed = []
    for (meeting, speaker), chances in zip(heard, _chances(list(heard.values()), roster), strict=True):
        person = roster.people[chances.argmax()]
        who = (person.name, person.id) if chances.max() >= PROBABLE and not person.ignored else (None, None)
        changed += [meeting] * voices.suggest(db, meeting, speaker, *who)
    return changed


def kept_voices(db: Database, models: Models) -> dict[tuple[str, str], Voice]:
    rows = voices.kept(db, _kind(models))
    return {(row.meeting, row.speaker): Voice(np.frombuffer(row.vector, "<f4"), row.seconds) for row in rows}


def keep(meeting: Meeting, heard: Mapping[str, Voice], models: Models, lifetime: float) -> None:
    """Store the vectors of those who are not enrolled, each as a voice that is back or as a new one."""
    speakers = meeting.speakers()
    heard = {who: one for who, one in heard.items() if one.seconds >= LEAST_KEPT_SECONDS and not speakers[who].person}
    numbers = recognised(heard, voices.kept(meeting.db, _kind(models)), models)
    for speaker, (vector, seconds) in heard.items():
        content = vector.astype("<f4").tobytes()
        voices.keep(meeting, speaker, numbers.get(speaker), _kind(models), seconds, content, lifetime)


def recognised(heard: Mapping[str, Voice], kept: Sequence[voices.Kept], models: Models) -> dict[str, int]:
    """The diariser has told these speakers apart, so each earlier voice goes to one of them at most."""
    if not (heard and kept):
        return {}
    totals: dict[int, Floats] = defaultdict(lambda: np.zeros(len(kept[0].vector) // 4, np.float32))
    for row in kept:
        totals[row.voice] += row.seconds * np.frombuffer(row.vector, "<f4")
    rows = unit(np.stack(list(totals.values())))
    found = {}
    cosines = np.stack([voice.vector for voice in heard.values()]) @ rows.T
    for place, (speaker, voice) in enumerate(heard.items()):
        # Only the nearest is weighed. The others may be the same person, on a day when that could not be told.
        nearest = int(cosines[place].argmax())
        alone = Roster((Person("", ""),), rows[[nearest]], models.speaker.fingerprint, calibration_of(models))
        if cosines[:, nearest].argmax() == place and _chances([voice], alone).max() >= BACK:
            found[speaker] = list(totals)[nearest]
    return found


def _kind(models: Models) -> str:
    """Only vectors of one kind can be compared."""
    return "-".join(model.fingerprint[:16] for model in voice_models(models))


def _chances(heard: Sequence[Voice], roster: Roster) -> Floats:
    seconds = np.array([voice.seconds for voice in heard], np.float32)
    return roster.probabilities(np.stack([voice.vector for voice in heard]), seconds)
