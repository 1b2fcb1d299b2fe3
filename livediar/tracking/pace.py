"""How often a stream is heard. The longer a decision may wait, the longer the steps, and the less work there is."""

from dataclasses import dataclass

from livediar.audio import FRAME, RATE
from livediar.errors import InvalidValueError
from livediar.latency import LONGEST_LATENCY, SHORTEST_LATENCY
from livediar.models.interface import PIECE_FRAMES

LONGEST_STEP = 48
"""Frames. With longer steps too few windows hear each frame."""
AGREEING_FRAMES = 36


@dataclass(frozen=True)
class Pace:
    """In frames."""

    step: int
    lag: int
    """A frame is announced once so many more have been heard."""

    @classmethod
    def of(cls, latency: float) -> "Pace":
        if not SHORTEST_LATENCY <= latency <= LONGEST_LATENCY:
            raise InvalidValueError(
                f"the latency must be from {SHORTEST_LATENCY} to {LONGEST_LATENCY} s, not {latency}"
            )
        frames = int(latency * RATE) // FRAME
        step = min(frames // 2 // PIECE_FRAMES * PIECE_FRAMES, LONGEST_STEP) or PIECE_FRAMES // 2
        return cls(step, frames - step)

    @property
    def open_frames(self) -> int:
        """A frame's piece may change for this long; by then the windows agree."""
        return max(self.step, PIECE_FRAMES) + AGREEING_FRAMES

    @property
    def most_pieces(self) -> int:
        """That one step can add."""
        return self.open_frames // 3
