"""Silences a side while all that it holds is another side's sound, leaked into it or played by a loudspeaker."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from livediar.audio import FRAME, RATE, Floats
from livediar.audio.ring import Ring

LONGEST_DELAY = 12
"""Frames by which the leak may lag its source: about half a second."""
MARGIN_DB = 9.0
"""A band that is this much louder than the leak would make it holds the side's own sound."""
HANGOVER = 5
"""Frames for which a side stays open after its own sound."""

_EDGES = np.array([100, 300, 500, 800, 1200, 1700, 2400, 3400, 7000]) * FRAME // RATE
_TAPER = (np.hanning(FRAME + 2)[1:-1] ** 0.5 / FRAME).astype(np.float32)
_FADE = np.minimum(np.arange(1, FRAME + 1, dtype=np.float32) / 80, 1)
_ECHO_DECAY = 0.4
"""Of a room's energy over one frame."""
_MEMORY = 500
_OWN_SHARE = 0.4


class _Leak:
    """Learns how late and how loud one side is heard in another, from the frames in which it sounds."""

    def __init__(self, most_db: float) -> None:
        bands = len(_EDGES) - 1
        self._most = 10 ** (most_db / 10)
        self._source, self._ratios = np.zeros((LONGEST_DELAY + 1, bands), np.float32), Ring(_MEMORY, bands)
        self._agreement = np.zeros(LONGEST_DELAY + 1, np.float32)
        self._before, self._ringing = np.zeros((2, bands), np.float32)
        self._coupling = np.full(bands, self._allowed(min(self._most, 1e3)), np.float32)
        self._loudest = 0.0

    def expected(self, source: Floats, heard: Floats) -> Floats:
        """The energy in each frame and band of `heard` that may have come from `source`."""
        source, heard_before = np.concatenate([self._source, source]), np.concatenate([[self._before], heard[:-1]])
        self._source, self._before = source[len(heard) :], heard[-1]
        # [frames, delays, bands]
        past = source[np.arange(LONGEST_DELAY + 1, len(source))[:, None] - np.arange(LONGEST_DELAY + 2)]
        # Syllables rise and fall together at the true delay.
        together = np.vecdot(_rise(past[:, :-1], past[:, 1:]), _rise(heard, heard_before)[:, None])
        around, totals = past[:, :-1] + past[:, 1:], past.sum(axis=2).tolist()
        around[:, 1:] += past[:, :-2]
        expected = np.empty_like(heard)
        for frame, total in enumerate(totals):
            self._agreement = 0.998 * self._agreement + together[frame]
            delay = self._agreement.argmax()
            self._ringing = np.maximum(around[frame, delay], _ECHO_DECAY * self._ringing)
            self._loudest = max(0.999 * self._loudest, total[0])
            if total[delay] > self._loudest / 100:
                self._learn(heard[frame] / (self._ringing + 1e-14))
            expected[frame] = self._coupling * self._ringing
        return expected

    def _learn(self, ratio: Floats) -> None:
        ratios = self._ratios
        ratios.extend(ratio[None])
        if ratios.end % 8 == 0:
            # The side's own talk only ever adds, so the leak is found below the middle.
            recent = np.sort(ratios.rows(max(ratios.end - _MEMORY, 0), ratios.end), axis=0)
            self._coupling = self._allowed(recent[round(0.4 * (len(recent) - 1))])

    def _allowed(self, usual: Floats | float) -> Floats:
        return np.asarray(np.minimum(usual * 10 ** (MARGIN_DB / 10), self._most), np.float32)


def _rise(now: Floats, before: Floats) -> Floats:
    return np.asarray((now - before) / (now + before + 1e-14))


class _Side:
    def __init__(self) -> None:
        self._since_own, self._is_open, self._floor = HANGOVER, True, float("inf")

    def gate(self, frame: Floats, energy: float, leaked: float, is_own: bool) -> None:
        """Fade or silence the frame in place."""
        self._floor = min(1.01 * self._floor + 1e-14, energy)
        is_loud = energy > 6 * self._floor
        self._since_own = 0 if is_loud and is_own else self._since_own + 1
        # A side that hears no more than its noise is left as it is.
        is_leaking = not is_own and (is_loud or not self._is_open) and leaked > 6 * self._floor
        was_open, self._is_open = self._is_open, not is_leaking or self._since_own < HANGOVER
        if not (was_open and self._is_open):
            frame *= was_open + _FADE * (self._is_open - was_open)


class CrosstalkGate:
    """`leaks` gives, for a source and a side that may hear it, the most dB by which it can be louder there."""

    def __init__(self, sides: int, leaks: dict[tuple[int, int], float]) -> None:
        self._leaks = {pair: _Leak(most) for pair, most in leaks.items()}
        self._sides = [_Side() for _ in range(sides)]
        self._half: Floats = np.zeros((FRAME // 2, sides), np.float32)

    @classmethod
    def mutual(cls, balance: Sequence[float]) -> "CrosstalkGate":
        """Each side may hear the others, though more faintly than their own side does."""
        pairs = permutations(range(len(balance)), 2)
        return cls(len(balance), {(source, side): balance[side] - balance[source] - 3 for source, side in pairs})

    @classmethod
    def playback(cls) -> "CrosstalkGate":
        """The first side is a microphone, which may hear the second at any level."""
        return cls(2, {(1, 0): np.inf})

    def push(self, sound: Floats) -> Floats:
        """Whole frames, as [samples, sides]."""
        if not len(sound):
            return sound
        energy = self._energy(sound)
        leaked = np.zeros_like(energy)
        for (source, side), leak in self._leaks.items():
            leaked[side] += leak.expected(energy[source], energy[side])
        total = energy.sum(axis=2)
        is_own = (energy * (energy > leaked)).sum(axis=2) > _OWN_SHARE * total
        gated = sound.T.copy().reshape(len(energy), -1, FRAME)
        for state, frames, *levels in zip(self._sides, gated, total, leaked.sum(axis=2), is_own, strict=True):
            for frame, *level in zip(frames, *(one.tolist() for one in levels), strict=True):
                state.gate(frame, *level)
        return gated.reshape(len(energy), -1).T

    def _energy(self, sound: Floats) -> Floats:
        """[sides, frames, bands]"""
        joined, self._half = np.concatenate([self._half.T, sound.T], axis=1), sound[-FRAME // 2 :]
        # With a second window across the frames' border, no click hides under the taper's edge from its own echo.
        windows = np.lib.stride_tricks.sliding_window_view(joined, FRAME, axis=1)[:, :: FRAME // 2]
        spectra = np.fft.rfft(windows * _TAPER)[..., : _EDGES[-1]]
        energy = np.add.reduceat(spectra.real**2 + spectra.imag**2, _EDGES[:-1], axis=2)
        return np.asarray((energy[:, ::2] + energy[:, 1::2]) / 2, np.float32)
