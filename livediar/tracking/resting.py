"""Says when speech holds no news, so that the dear models and the labelling can be left out."""

import numpy as np

from livediar.models.interface import Activity, VoiceSource, unit
from livediar.tracking.evidence import NOBODY, Evidence
from livediar.tracking.voices import Voices

BEYOND_FRAMES = 3
"""What happens just after a frame bears on it."""
SILENT = 0.2
VAGUE = 0.3
"""A frame is vague if it is this near to even odds of speech."""
AHEAD_FRAMES = 6
"""Half a second says little of a voice, so this much of what follows is heard with it."""
KNOWN_SECONDS = 2.0


def is_plain(evidence: Evidence, voices: Voices, glance: Activity, source: VoiceSource, due: range) -> bool:
    """Whether the frames that are announced next are silent, or go on with a voice that is not in doubt."""
    start, tuning = max(due.start, glance.first, evidence.first), voices.tuning
    if start >= due.stop:
        return True
    glanced = glance.count[start - glance.first : due.stop + BEYOND_FRAMES - glance.first]
    opinions = np.concatenate([glanced, evidence.count(start, due.stop)])
    speech, overlap = opinions.max(0).tolist()
    if speech < SILENT:
        return True
    vague = np.count_nonzero(np.abs(opinions[:, 0] - 0.5) < VAGUE)
    if overlap > voices.speech.notable_overlap or vague > voices.speech.vague_frames:
        return False
    rows, pieces = set(evidence.piece_at[evidence.span(start, due.stop), 0].tolist()), evidence.pieces
    if NOBODY in rows or not all(pieces.alone[row] and pieces.confidence[row] > tuning.sure for row in rows):
        return False
    voice, *others = {int(pieces.voice[row]) for row in rows}
    return not others and _sounds_like(voice, evidence, voices, source, range(start, due.stop + AHEAD_FRAMES))


def _sounds_like(voice: int, evidence: Evidence, voices: Voices, source: VoiceSource, frames: range) -> bool:
    """Whether the built-in model hears this voice there, and plainly no other."""
    vector = unit(source.glimpse(frames.start, frames.stop).sum(0))
    directions, seconds = voices.glimpsed(evidence.pieces, len(vector))
    cosines = dict(zip(voices.keys.tolist(), (directions @ vector).tolist(), strict=True))
    own, tuning = cosines.pop(voice, -1), voices.tuning
    is_plainest = own > max(voices.calibration.plain_cosine, max(cosines.values(), default=-1) + tuning.plain_lead)
    return is_plainest and bool(seconds[voices.keys == voice] > KNOWN_SECONDS)
