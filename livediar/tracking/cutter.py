"""Cuts the tracks of each activity window into pieces, and says which piece each frame belongs with."""

from itertools import pairwise, permutations
from operator import getitem

import numpy as np

from livediar.audio import Floats
from livediar.models.calibration import VoiceCalibration
from livediar.models.interface import PIECE_FRAMES, WINDOW_FRAMES, Activity, VoiceSource
from livediar.tracking.evidence import NOBODY, Evidence, Indices, Pieces
from livediar.tracking.pace import Pace
from livediar.tracking.spans import Mask, runs
from livediar.tracking.totals import Totals
from livediar.tracking.tuning import Tuning

LONGEST_PIECE = 20
HOLE_FRAMES = 2

_FAR = 1 << 30
# A window knows least about its two ends.
_TRUST = (
    np.minimum(np.arange(1, WINDOW_FRAMES + 1), np.arange(WINDOW_FRAMES, 0, -1))
    .clip(max=25)
    .astype(np.float32)[:, None]
)


class Cutter:
    def __init__(self, evidence: Evidence, calibration: VoiceCalibration, tuning: Tuning, pace: Pace) -> None:
        self._open_frames = pace.open_frames
        self._evidence, self._calibration, self._tuning = evidence, calibration, tuning
        self._previous: Activity | None = None

    def take(self, activity: Activity, source: VoiceSource, due: int) -> None:
        """Add one window to the evidence. Frames before `due` are about to be announced."""
        evidence = self._evidence
        hidden = max(0, evidence.first - activity.first)
        order = self._steadiest_order(activity)
        window = self._previous = Activity(
            activity.first + hidden,
            activity.count[hidden:],
            activity.tracks[hidden:, order],
            activity.alone[hidden:, order],
            activity.calibration,
        )
        evidence.vote(window.first, window.count, _TRUST[WINDOW_FRAMES - len(window.count) :])
        first_piece = evidence.first_piece_after(window.first)
        shares = self._shares(window, first_piece)
        heard = shares.any(1)
        evidence.pieces.track[first_piece:] = np.where(heard, shares.argmax(1), NOBODY)

        opened = max(window.first, window.end - self._open_frames)
        self._cut_clean(window, opened, first_piece, source, due)
        self._cut_unheard(window, opened, first_piece, source, due)
        self._cut_overlap(window, opened, first_piece, source, due)
        self._relate(window, first_piece)
        self._point_frames_at_pieces(window, opened, first_piece)

    def _steadiest_order(self, activity: Activity) -> list[int]:
        """The order of this window's tracks that agrees best with the last window's."""
        tracks, previous = range(activity.tracks.shape[1]), self._previous
        if previous is None or len(tracks) == 1:
            return list(tracks)
        start = max(activity.first, previous.first)
        earlier = previous.tracks[start - previous.first :]
        agreement = (earlier.T @ activity.tracks[start - activity.first :][: len(earlier)]).tolist()
        return list(max(permutations(tracks), key=lambda order: sum(map(getitem, agreement, order))))

    def _shares(self, window: Activity, first_piece: int) -> Floats:
        """[pieces, tracks]: how each piece divides over the tracks; zeros if the window hears nothing there."""
        pieces = self._evidence.pieces[first_piece:]
        inside = _inside(pieces, window.first, window.end).astype(np.float32)
        # In an overlap both tracks are active, so a piece there stays with the track that it was cut from.
        own = (inside @ window.tracks) * (pieces.track[:, None] == np.arange(window.tracks.shape[1]))
        shares = (inside @ window.alone) * pieces.alone[:, None] + 0.2 * own
        total = shares.sum(1, keepdims=True)
        divided: Floats = shares / np.maximum(total, 1e-9) * (total > 0.2)
        return divided

    def _cut_clean(self, window: Activity, opened: int, first_piece: int, source: VoiceSource, due: int) -> None:
        """Make pieces of the frames in which a track speaks alone, and which no piece holds yet."""
        evidence = self._evidence
        pieces = evidence.pieces[first_piece:]
        taken = np.any(_inside(pieces, opened, window.end)[pieces.alone], axis=0)
        fresh = (window.alone[opened - window.first :] > 0.5) & ~taken[:, None]
        cuts = sorted((*run, track) for track, mask in enumerate(fresh.T) for run in runs(mask, HOLE_FRAMES))
        patience = max(self._tuning.shortest_piece, min(self._tuning.worth_waiting_for, window.end - due))
        for start, end, track in cuts:
            start, end = start + opened, end + opened
            growing = end == window.end and start >= due
            if end - start >= (patience if growing else self._tuning.shortest_piece):
                parts = -((start - end) // LONGEST_PIECE)
                for left, right in pairwise(start + (end - start) * part // parts for part in range(parts + 1)):
                    vector = source.vector(_widened(window, track, left, right), right)
                    self._add(source, vector, left, right, track, alone=True)

    def _cut_unheard(self, window: Activity, opened: int, first_piece: int, source: VoiceSource, due: int) -> None:
        """A track that is only heard briefly or in an overlap needs a piece too, once it is due."""
        known = self._evidence.pieces.track[first_piece:].tolist()
        for track, mask in enumerate((window.tracks[opened - window.first :] > 0.5).T):
            if track not in known and (found := runs(mask, HOLE_FRAMES)) and found[0][0] + opened < due:
                start = found[0][0] + opened
                end = min(found[0][1] + opened, start + LONGEST_PIECE)
                vector = source.vector(min(start, end - self._tuning.shortest_piece), end)
                self._add(source, vector, start, end, track, alone=False)

    def _cut_overlap(self, window: Activity, opened: int, first_piece: int, source: VoiceSource, due: int) -> None:
        """The sound of two at once says who the second is. It lies on no track."""
        both = window.count[opened - window.first :, 1] > 0.4
        if both[: max(0, due - opened)].any():
            pieces = self._evidence.pieces[first_piece:]
            found = runs(both & ~_inside(pieces, opened, window.end)[~pieces.alone].any(0), HOLE_FRAMES)
            for start, end in found:
                if start + opened < due and end - start >= self._tuning.shortest_piece:
                    start, end = start + opened, min(end, start + LONGEST_PIECE) + opened
                    self._add(source, source.vector(start, end), start, end, NOBODY, alone=False)

    def _add(self, source: VoiceSource, vector: Floats, start: int, end: int, track: int, alone: bool) -> None:
        seconds = source.worth(start, end) * (1 if alone else self._tuning.overlap_weight)
        self._evidence.add(Totals.row_of(vector, seconds, self._calibration.noise_seconds), start, end, track, alone)

    def _relate(self, window: Activity, first_piece: int) -> None:
        """Pieces on one track are allies and those on two are rivals, the more so the nearer they lie."""
        pieces, shares = self._evidence.pieces[first_piece:], self._shares(window, first_piece)
        heard, same = shares.sum(1), shares @ shares.T
        after = (pieces.start[:, None] - pieces.end).astype(np.float32)
        apart = np.maximum(np.maximum(after, after.T), 0)
        np.fill_diagonal(apart, np.inf)
        allies = same * np.exp(-apart / window.calibration.stay_frames)
        rivals = (heard[:, None] * heard - same) * np.exp(-apart / self._tuning.rival_frames)
        self._evidence.relate(first_piece, allies, rivals, heard)

    def _point_frames_at_pieces(self, window: Activity, opened: int, first_piece: int) -> None:
        pieces = self._evidence.pieces[first_piece:]
        if not len(pieces):
            return
        frames = np.arange(opened, window.end)[:, None]
        distance = np.maximum(pieces.start - frames, frames - pieces.end + 1)
        ranking: Indices = np.argsort(-window.tracks[opened - window.first :], axis=1)
        piece_at = self._evidence.piece_at[self._evidence.span(opened, window.end)]
        for rank in range(min(2, ranking.shape[1])):
            on_track = np.where(pieces.track == ranking[:, rank, None], distance, _FAR)
            found = on_track.min(1) < _FAR
            piece_at[found, rank] = first_piece + on_track.argmin(1)[found]
        lost = piece_at[:, 0] == NOBODY
        piece_at[lost, 0] = first_piece + distance.argmin(1)[lost]


def _inside(pieces: Pieces, start: int, end: int) -> Mask:
    """[pieces, frames]: which of the frames from `start` to `end` each piece holds."""
    frames = np.arange(start, end)
    return (frames >= pieces.start[:, None]) & (frames < pieces.end[:, None])


def _widened(window: Activity, track: int, start: int, end: int) -> int:
    """An earlier start for embedding a short piece, as far as its track was already speaking alone."""
    while end - start < PIECE_FRAMES and start > window.first and window.alone[start - 1 - window.first, track] > 0.5:
        start -= 1
    return start
