"""What the HMMs hear of a recording: mel energies every 10 ms, where the speech is, and cepstra."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from livediar.audio import FRAME, RATE, Floats, Samples
from livediar.audio.gate import speech_frames

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

HOP = 160
ROWS_PER_SECOND = RATE // HOP
ROWS_PER_FRAME = FRAME // HOP
WIDTH = 410
"""25.6 ms."""
SPEECH_RANGE_DB = 35
"""Breath, echo and line noise pass the gate too, but lie further than this below the loud speech."""
BAND_RANGE_DB = 36
"""High bands this far below the strongest are empty, as they are above 4 kHz in a telephone call."""
PAUSE_ROWS = 15

_FFT_SIZE = 512
_BLOCK_ROWS = 2048
_LOWEST_HZ, _HIGHEST_HZ = 60, 7700
_FLOOR = 1e-8
_DELTA_WEIGHTS = np.arange(-2, 3) / 10


@dataclass(frozen=True)
class Sound:
    energies: Floats
    """[rows, bands], scaled so that the level of the recording does not matter."""
    speech: Mask
    """[rows]"""

    @property
    def speech_seconds(self) -> float:
        return int(self.speech.sum()) / ROWS_PER_SECOND

    def used_bands(self) -> int:
        """How many bands, from the lowest, carry the speech. The telephone band always counts."""
        # The median is deaf to clipping, which spills into every band.
        level = np.median(self.energies[self.speech], axis=0)
        highest = int(np.flatnonzero(level >= level.max() * 10 ** (-BAND_RANGE_DB / 10))[-1])
        return max(highest + 1, len(level) * 2 // 3)

    def pieces(self, longest: int) -> Indices:
        """Number the speech rows by piece. A piece has no pause in it and at most `longest` rows."""
        rows = np.flatnonzero(self.speech)
        pieces, count = np.empty(len(rows), np.intp), 0
        for phrase in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(rows) > PAUSE_ROWS) + 1):
            for piece in np.array_split(phrase, -(-len(phrase) // longest)):
                pieces[piece], count = count, count + 1
        return pieces


def listen(samples: Samples, bands: int) -> Sound:
    passed = np.repeat(speech_frames(samples), ROWS_PER_FRAME)
    energies = _mel_energies(samples, len(passed), bands)
    power = energies.sum(axis=1)
    loud = np.percentile(power[passed], 95) if passed.any() else 0
    if not loud:
        return Sound(energies, np.zeros_like(passed))
    energies /= loud
    return Sound(energies, passed & (power > loud * 10 ** (-SPEECH_RANGE_DB / 10)))


def cepstra(energies: Floats, count: int, deltas: int) -> Floats:
    """[rows, count + deltas + 2]: log energy and `count` MFCCs, then deltas of the energy and of `deltas` MFCCs."""
    static = fft.dct(np.log(energies + _FLOOR), norm="ortho")[:, : count + 1]
    static[:, 0] = np.log(energies.sum(axis=1) + _FLOOR)
    return np.hstack([static, ndimage.correlate1d(static[:, : deltas + 1], _DELTA_WEIGHTS, axis=0, mode="nearest")])


def runs(values: NDArray[np.generic]) -> list[tuple[int, int]]:
    """The start and end of each run of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(pairwise(edges)) if len(values) else []


def _mel_energies(samples: Samples, rows: int, bands: int) -> Floats:
    window, filters = np.hamming(WIDTH).astype(np.float32), _mel_filters(bands)
    energies = np.empty((rows, bands), np.float32)
    for first in range(0, rows, _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, rows - first)
        # Each window is centred on its own 10 ms.
        start = first * HOP - (WIDTH - HOP) // 2
        block = samples.take(np.arange(start, start + (count - 1) * HOP + WIDTH), mode="clip")
        frames = sliding_window_view(block, WIDTH)[::HOP]
        spectrum = fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, _FFT_SIZE)
        energies[first : first + count] = (spectrum.real**2 + spectrum.imag**2) @ filters
    return energies


def _mel_filters(bands: int) -> Floats:
    mels = np.log1p(np.fft.rfftfreq(_FFT_SIZE, 1 / RATE) / 700)
    centres, step = np.linspace(np.log1p(_LOWEST_HZ / 700), np.log1p(_HIGHEST_HZ / 700), bands + 2, retstep=True)
    return np.asarray(np.maximum(1 - np.abs(mels[:, None] - centres[1:-1]) / step, 0), np.float32)
