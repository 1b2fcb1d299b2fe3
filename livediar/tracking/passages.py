"""Joins neighbouring pieces of one voice, and embeds them again as one window, which tells voices apart far better."""

from typing import NamedTuple

import numpy as np

from livediar.models.calibration import VoiceCalibration
from livediar.models.interface import PIECE_FRAMES, VoiceSource, whole_reach
from livediar.tracking.evidence import NOBODY, Evidence, Pieces
from livediar.tracking.spans import Mask
from livediar.tracking.totals import Totals
from livediar.tracking.tuning import Tuning


class Passage(NamedTuple):
    row: int
    saved: int
    """How many pieces fewer there are."""
    is_new: bool
    """Whether it was embedded again."""


class Passages:
    def __init__(self, evidence: Evidence, calibration: VoiceCalibration, tuning: Tuning, step: int) -> None:
        self._reach = whole_reach(step)
        self._embeds_all = step > PIECE_FRAMES
        """Long steps save so much that every passage can be embedded again."""
        self._evidence, self._calibration, self._tuning = evidence, calibration, tuning
        self._closed = 0
        """The pieces that start before this frame grow no further."""

    def join_one(self, strays: Mask, source: VoiceSource, now: int) -> Passage | None:
        """Join the earliest run that is complete or in doubt.

        `strays` is for the latest pieces.
        """
        first = len(self._evidence.pieces) - len(strays)
        pieces = self._evidence.pieces[first:]
        for run in self._runs(pieces, strays, max(now - self._reach, self._closed, self._evidence.first)):
            is_long = pieces.end[run[-1]] - pieces.start[run[0]] > self._calibration.passage_frames
            is_complete = is_long or pieces.end[run[-1]] <= now - PIECE_FRAMES
            if len(run) < 2 or not (is_complete or pieces.confidence[run].min() < self._tuning.doubtful):
                continue
            rows = run[: self._likeliest_change(Totals(pieces.sums[run]))] if is_long else run
            start, end = int(pieces.start[rows[0]]), int(pieces.end[rows[-1]])
            if is_long:
                self._closed = end
            if len(rows) > 1:
                sums = pieces.sums[rows].sum(0)
                if is_new := self._embeds_all or not self._is_beyond_doubt(Totals(sums), int(pieces.voice[rows[0]])):
                    noise_seconds = self._calibration.noise_seconds
                    sums = Totals.row_of(source.whole(start, end), source.worth(start, end), noise_seconds)
                self._evidence.join([first + row for row in rows], sums)
                return Passage(first + min(rows), len(rows) - 1, is_new)
        return None

    def _is_beyond_doubt(self, run: Totals, voice: int) -> bool:
        """Then the sum of its pieces will do."""
        pieces = self._evidence.pieces
        rest = Totals(pieces.totals(pieces.voice == voice).rows - run.rows)
        if rest.weight < self._tuning.well_known:
            return False
        return bool(rest.directions(1, 1) @ run.directions(1, 1) > self._tuning.plain_likeness)

    def _runs(self, pieces: Pieces, strays: Mask, since: int) -> list[list[int]]:
        """Rows that follow one another on one track, with one label."""
        starts, ends = pieces.start.tolist(), pieces.end.tolist()
        kinds = list(zip(pieces.track.tolist(), np.where(strays, NOBODY, pieces.voice).tolist(), strict=True))
        runs: list[list[int]] = []
        for row in sorted(np.flatnonzero(pieces.alone & (pieces.start >= since)).tolist(), key=starts.__getitem__):
            last = runs[-1][-1] if runs else None
            if (
                last is not None
                and kinds[row] == kinds[last]
                and starts[row] - ends[last] <= self._tuning.passage_pause
            ):
                runs[-1].append(row)
            else:
                runs.append([row])
        return runs

    def _likeliest_change(self, run: Totals) -> int:
        """Before which piece. If an unnoticed change of speaker lies in the run, the passage should end there."""
        before = run.rows.cumsum(0)[:-1]
        sides = Totals(np.array([before, run.rows.sum(0) - before]))
        means, noise = (
            sides.vector / sides.weight[..., None],
            (sides.rows[..., -1] - sides.rows[..., -2]) / sides.weight**2,
        )
        # About 1 within one voice.
        difference = ((means[0] - means[1]) ** 2).sum(1) / noise.sum(0)
        return int((difference + self._tuning.longer_passage * sides.weight[0]).argmax()) + 1
