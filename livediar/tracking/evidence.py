"""What the models have said about a stream: frames that can still be revised, and pieces from its whole length."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from livediar.audio import Floats
from livediar.models.interface import unit
from livediar.tracking.spans import Mask
from livediar.tracking.totals import EXTRA_COLUMNS, Totals

NOBODY = -1
"""In place of a piece or a voice."""

_GUESS_TRUST = np.array(0.1, np.float32)

Indices = NDArray[np.intp]


@dataclass
class Pieces:
    """Speech that is taken to be of one voice; one row for each, oldest first.

    A piece begins as about half a second. It is then joined with its neighbours into a passage, and long after
    with others that sound the same.
    """

    sums: Floats
    """Rows of `Totals`."""
    start: Indices
    end: Indices
    track: Indices
    alone: Mask
    """False in an overlap, where a piece teaches nothing about a voice."""
    voice: Indices
    told: Indices
    """The voice that it was announced as."""
    confidence: Floats

    @classmethod
    def blank(cls, count: int, dimensions: int) -> "Pieces":
        start, end, track, voice, told = np.full((5, count), NOBODY, np.intp)
        sums = np.zeros((count, dimensions + EXTRA_COLUMNS), np.float32)
        return cls(sums, start, end, track, np.zeros(count, bool), voice, told, np.zeros(count, np.float32))

    @property
    def vector(self) -> Floats:
        return unit(Totals(self.sums).vector)

    @property
    def weight(self) -> Floats:
        return Totals(self.sums).weight

    @property
    def clean(self) -> Floats:
        """The seconds that may teach about a voice."""
        return self.weight * self.alone

    def totals(self, members: Mask, first_column: int = 0) -> Totals:
        """`members` is [groups, pieces]."""
        return Totals((members & self.alone).astype(np.float32) @ self.sums[:, first_column:])

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice | Indices) -> "Pieces":
        return Pieces(*[column[rows] for column in vars(self).values()])

    def __setitem__(self, rows: slice, pieces: "Pieces") -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(pieces, name)

    def relabel(self, old: int, new: int) -> None:
        for labels in (self.voice, self.told):
            labels[labels == old] = new


@dataclass(frozen=True)
class Neighbourhood:
    """Some pieces, with how strongly each pair is tied to be one voice, or two: [pieces, pieces]."""

    pieces: Pieces
    allies: Floats
    rivals: Floats

    def __getitem__(self, rows: Indices) -> "Neighbourhood":
        return Neighbourhood(self.pieces[rows], self.allies[rows][:, rows], self.rivals[rows][:, rows])


class Evidence:
    """A bounded record of frames and pieces. Frame arrays count from `first`."""

    def __init__(self, frames: int, pieces: int, dimensions: int) -> None:
        self.first = 0
        self._votes = np.zeros((frames, 3), np.float32)
        self.piece_at = np.full((frames, 2), NOBODY, np.intp)
        """For each frame, a piece of its main speaker and one of a second speaker."""
        self._store = Pieces.blank(pieces, dimensions)
        self.pieces = self._store[:0]
        self.settled = 0
        """How many of the oldest pieces no revisable frame refers to."""
        self._ties = np.zeros((3, pieces, pieces), np.float32)

    @property
    def recent(self) -> Pieces:
        return self.pieces[self.settled :]

    @property
    def room(self) -> int:
        """How many more pieces fit."""
        return len(self._store) - len(self.pieces)

    def span(self, start: int, end: int) -> slice:
        return slice(start - self.first, end - self.first)

    def first_piece_after(self, frame: int) -> int:
        """The first row of those that end after the frame."""
        later = self.pieces.end > frame
        return int(later.argmax()) if later.any() else len(later)

    def vote(self, start: int, count: Floats, trust: Floats) -> None:
        """Add one window's opinion of how many speak in the frames from `start`."""
        votes = self._votes[self.span(start, start + len(count))]
        votes[:, :2] += count * trust
        votes[:, 2:] += trust

    def guess(self, start: int, count: Floats) -> None:
        """Until a window hears the frames from `start`, so many speak there, and with the piece of the frame before."""
        self.vote(start, count, _GUESS_TRUST)
        frames = self.span(start, start + len(count))
        self.piece_at[frames] = self.piece_at[frames.start - 1]

    def count(self, start: int, end: int) -> Floats:
        """[frames, 2]: the mean probability of at least one speaker, and of at least two."""
        votes = self._votes[self.span(start, end)]
        return votes[:, :2] / (votes[:, 2:] + np.float32(1e-9))

    def add(self, sums: Floats, start: int, end: int, track: int, alone: bool) -> None:
        index = len(self.pieces)
        pieces = self.pieces = self._store[: index + 1]
        pieces.sums[index], pieces.start[index], pieces.end[index], pieces.track[index] = sums, start, end, track
        pieces.alone[index], pieces.confidence[index] = alone, 0
        pieces.voice[index] = pieces.told[index] = NOBODY

    def relate(self, first_piece: int, allies: Floats, rivals: Floats, heard: Floats) -> None:
        """Add one window's opinion of which pieces are one voice and which two, and of which it heard."""
        rows = slice(first_piece, first_piece + len(heard))
        self._ties[:, rows, rows] += (allies, rivals, heard[:, None] * heard)

    def neighbourhood(self, first_piece: int = 0) -> Neighbourhood:
        rows = slice(first_piece, len(self.pieces))
        ties = self._ties[:, rows, rows]
        allies, rivals = ties[:2] / np.maximum(ties[2], 1)
        return Neighbourhood(self.pieces[rows], allies, rivals)

    def join(self, rows: list[int], sums: Floats) -> Indices:
        """Replace these pieces by one, in the first one's row. Returns each old row's new one, then NOBODY."""
        pieces, first, count = self.pieces, min(rows), len(self.pieces)
        pieces.sums[first], pieces.alone[first] = sums, pieces.alone[rows].any()
        pieces.start[first], pieces.end[first] = pieces.start[rows].min(), pieces.end[rows].max()
        ties = self._ties[:, :count, :count]
        ties[:, first] = ties[:, :, first] = ties[:, rows].max(1)
        ties[:, first, first] = 0

        kept = np.ones(count, bool)
        kept[rows], kept[first] = False, True
        later, left = np.flatnonzero(kept[first:]) + first, count - len(rows) + 1
        self._store[first:left] = pieces[later]
        self.pieces = self._store[:left]
        ties[:, first:left] = ties[:, later]
        ties[:, :, first:left] = ties[:, :, later]
        ties[:, left:] = ties[:, :, left:] = 0
        self.settled = int(kept[: self.settled].sum())

        new_rows = np.append(kept.cumsum() - 1, NOBODY)
        new_rows[rows] = first
        self.piece_at = new_rows.take(self.piece_at)
        return new_rows

    def forget(self, until: int) -> None:
        """Drop the frames before `until`."""
        frames = until - self.first
        for array, empty in ((self._votes, 0), (self.piece_at, NOBODY)):
            array[:-frames] = array[frames:]
            array[max(0, len(array) - frames) :] = empty
        self.first = until
        self.settled = int(self.piece_at[self.piece_at != NOBODY].min(initial=self.first_piece_after(until)))
