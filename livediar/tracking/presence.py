"""From labelled pieces to the frames in which each voice is on."""

import math

import numpy as np

from livediar.audio import Floats
from livediar.models.interface import unit
from livediar.tracking.checks import after_check
from livediar.tracking.evidence import NOBODY, Evidence, Indices, Pieces
from livediar.tracking.smoother import DurationHmm, Stay
from livediar.tracking.spans import Mask
from livediar.tracking.voices import Voices

LONG_SILENT = Stay(0, 1 << 30)
TURN_FRAMES = 25
"""A turn's confidence rests on so much of its start, as far as that has been heard."""


class Presence:
    """For the frames from `start` to `end`: who the main and the second speaker are, and the odds that they speak.

    Live, doubt about who the main speaker is counts against announcing them.
    """

    def __init__(self, evidence: Evidence, voices: Voices, start: int, end: int, live: bool) -> None:
        tuning, pieces = voices.tuning, evidence.pieces
        self.hmm = DurationHmm((tuning.shortest_pause, tuning.shortest_turn), voices.speech.leave)
        count = evidence.count(start, end).clip(1e-3, 1 - 1e-3)
        odds = (np.log(count / (1 - count)) + np.array(voices.speech.bias, np.float32)).clip(max=tuning.certain)
        odds[:, 0] = odds[:, 0].clip(tuning.paused)
        piece_at = evidence.piece_at[evidence.span(start, end)]
        main, on_track = np.concatenate([pieces.voice, [NOBODY]])[piece_at].T
        second = np.where(on_track == main, NOBODY, on_track)
        if len(voices) > 1 and len(overlap := np.flatnonzero((odds[:, 1] > 0) & (main != NOBODY))):
            second[overlap] = _second_speakers(evidence, voices, start + overlap, main[overlap], on_track[overlap])
        self._belief = np.append(pieces.confidence, np.float32(0))[piece_at[:, 0]]
        if live:
            caution = tuning.wary_caution if voices.naming.roster.has_ignored else tuning.live_caution
            odds[:, 0] += caution * np.log(self._belief + 1e-3)
        self._pieces, self._weights = pieces, voices.calibration.right_turn
        self._silent = np.float32(tuning.silent)
        self._main, self._second, self._odds = main, second, odds.clip(self._silent)
        self._checks = voices.naming.check(start, end, pieces)

    def voices(self) -> set[int]:
        """Those who may be speaking at all."""
        heard = self._odds > 0
        checked = (voice for voice, check in self._checks.items() if (check > 0).any())
        return {*checked, *self._main[heard[:, 0]].tolist(), *self._second[heard[:, 1]].tolist()} - {NOBODY}

    def odds(self, voice: int) -> Floats:
        """For each frame, the log-odds that this voice speaks."""
        odds = np.where(
            self._main == voice, self._odds[:, 0], np.where(self._second == voice, self._odds[:, 1], self._silent)
        )
        if voice not in self._checks:
            return odds
        second = np.where(self._odds[:, 1] > 0, self._second, NOBODY)
        return after_check(odds, voice, self._checks, self._main, second).clip(self._silent, self._odds[:, 0])

    def confidence(self, voice: int, frame: int, on: Mask) -> float:
        """That the turn which starts at this frame of `on` is really that voice's."""
        return float(1 / (1 + np.exp(-self.turn_features(voice, frame, on) @ self._weights)))

    def turn_features(self, voice: int, frame: int, on: Mask) -> Floats:
        """In the order of `RightTurn`."""
        frames = frame + np.flatnonzero(np.logical_and.accumulate(on[frame:][:TURN_FRAMES]))
        is_main = self._main[frames] == voice
        belief = self._belief[frames].clip(0.01, 0.999)
        seconds = self._pieces.clean @ (self._pieces.voice == voice)
        odds = self.odds(voice)[frames].mean()
        return np.array([1, (is_main * np.log(belief / (1 - belief))).mean(), is_main.mean(), odds, 1 / (seconds + 1)])


def smoothed(odds: Floats, hmm: DurationHmm, before: Stay) -> Mask:
    """One voice's frames, with no turn and no pause shorter than the HMM allows."""
    if _needs_no_smoothing(odds, hmm, before):
        return odds > 0
    emissions = np.zeros((len(odds), 2), np.float32)
    emissions[:, 1] = odds
    return hmm.decode(emissions, before).astype(bool)


def _needs_no_smoothing(odds: Floats, hmm: DurationHmm, before: Stay) -> bool:
    """Whether each run of frames for or against is long enough, and worth the changes of state that it takes."""
    on = odds > 0
    starts = [0, *(np.flatnonzero(on[1:] != on[:-1]) + 1).tolist()]
    goes_on = on[0] == before.state
    if len(starts) == 1 and goes_on:
        return True
    if before.frames + (starts[1] if goes_on else 0) < hmm.shortest[before.state]:
        return False
    change = math.log((1 - hmm.leave) / hmm.leave)
    strengths = np.abs(np.add.reduceat(odds, starts)).tolist()
    return strengths[-1] > change and all(
        end - start >= hmm.shortest[int(on[start])] and strength > 2 * change
        for start, end, strength in list(zip(starts, starts[1:], strengths, strict=False))[int(goes_on) :]
    )


def _second_speakers(evidence: Evidence, voices: Voices, frames: Indices, main: Indices, on_track: Indices) -> Indices:
    """Whom the sound resembles once the main speaker is taken out, with the track's voice and those nearby ahead."""
    tuning, totals, pieces = voices.tuning, voices.totals(evidence.pieces), evidence.recent
    directions, main_rows = unit(totals.vector), np.searchsorted(voices.keys, main)
    distance = _distance(pieces, frames)
    mixtures = np.where(pieces.alone, distance + 3, distance).argmin(1)
    cosines, shared = pieces[mixtures].vector @ directions.T, (directions @ directions.T)[main_rows]
    scores = cosines - cosines[np.arange(len(frames)), main_rows, None] * shared
    scores /= np.sqrt(1.01 - shared**2)
    nearby = np.exp(-distance / tuning.nearby_frames) @ (voices.members(pieces) & pieces.alone).T
    scores += tuning.second_on_track * (on_track[:, None] == voices.keys) + tuning.second_nearby * np.minimum(nearby, 1)
    scores += tuning.second_popular * np.log(totals.weight.clip(0.1, 60))
    scores[np.arange(len(frames)), main_rows] = -np.inf
    speakers: Indices = voices.keys[scores.argmax(1)]
    return speakers


def _distance(pieces: Pieces, frames: Indices) -> Indices:
    """[frames, pieces]: zero inside a piece."""
    distance: Indices = np.maximum(pieces.start - frames[:, None], frames[:, None] - pieces.end + 1).clip(0)
    return distance
