"""What the tracker needs from any model: activity by frame, and a voice vector for a span of frames."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from livediar.audio import FRAME, RATE, Floats
from livediar.models.calibration import SpeechCalibration

FRAME_SECONDS = FRAME / RATE
WINDOW_FRAMES = 126
"""How far back activity reaches: about 5 s."""
PIECE_FRAMES = 12
"""The usual span of a voice vector: about half a second."""


@dataclass(frozen=True)
class Activity:
    """Who is active in the frames from `first` on. A track is one voice, but only within this window."""

    first: int
    count: Floats
    """[frames, 2]: the probability of at least one speaker, and of at least two."""
    tracks: Floats
    """[frames, tracks]: the probability that the track speaks."""
    alone: Floats
    """[frames, tracks]: the probability that the track speaks and no other does."""
    calibration: SpeechCalibration
    """That of the model which heard this window."""
    thinness: float = 0.0
    """See `Channel`."""

    @property
    def end(self) -> int:
        return self.first + len(self.count)

    def until(self, end: int) -> "Activity":
        frames = end - self.first
        return replace(self, count=self.count[:frames], tracks=self.tracks[:frames], alone=self.alone[:frames])


class VoiceSource(Protocol):
    def vector(self, start: int, end: int) -> Floats:
        """The unit vector of the voice in these frames, or zeros if they hold none."""

    def whole(self, start: int, end: int) -> Floats:
        """The same for a second or more, heard as one window. It depends less on the channel."""

    def glimpse(self, start: int, end: int) -> Floats:
        """Each frame's share of the last dimensions of a vector, which cost nothing. The latest may be missing."""

    def worth(self, start: int, end: int) -> float:
        """How many seconds of clear speech these frames are worth. Breath, laughter and mumbling count for little."""


def whole_reach(step: int = PIECE_FRAMES) -> int:
    """How many frames back a long window may begin, where steps have so many."""
    return 98 + max(step, PIECE_FRAMES)


def unit(vectors: Floats) -> Floats:
    """Rows scaled to length one; rows without a direction become zero."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    has_direction = (lengths > 0) & (lengths < np.inf)
    scaled: Floats = np.divide(vectors, lengths, out=np.zeros(vectors.shape, lengths.dtype), where=has_direction)
    return scaled
