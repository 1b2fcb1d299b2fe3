"""Kaldi's log-mel filter bank, for many frames at once."""

from functools import partial

import kaldi_native_fbank as knf
import numpy as np

from livediar.audio import FRAME, Floats, Samples
from livediar.audio.ring import LazyRing, Ring

BANDS = 80
HOP = 160
WIDTH = 400
ROWS_PER_FRAME = FRAME // HOP

_FFT_SIZE = 512
_PRE_EMPHASIS = 0.97
_PCM_SCALE = 32768


def window_and_filters() -> tuple[Floats, Floats]:
    framing, mel = knf.FrameExtractionOptions(), knf.MelBanksOptions()
    mel.num_bins = BANDS
    window = np.array(knf.FeatureWindowFunction(framing).window, np.float32) * _PCM_SCALE
    return window, np.array(knf.MelBanks(mel, framing).get_matrix(), np.float32).T


_WINDOW, _FILTERS = window_and_filters()
_FILTERS = _FILTERS * _FFT_SIZE**2
_LEAST_ENERGY = np.finfo(np.float32).eps


def log_mel(samples: Samples) -> Floats:
    """[rows, 80], as Kaldi computes it from 16-bit audio without dither; far faster than its streaming class."""
    samples = np.ascontiguousarray(samples, np.float32)
    # The window is zero at its first sample, so emphasis can be applied once and not in every row.
    emphasised = samples.copy()
    emphasised[1:] -= _PRE_EMPHASIS * samples[:-1]
    offsets = _rows_of(samples).sum(1, keepdims=True) * ((1 - _PRE_EMPHASIS) / WIDTH)
    # numpy's transform is quickest on rows that are padded already, and stays in 32 bits only if it scales them.
    padded = np.zeros((len(offsets), _FFT_SIZE), np.float32)
    np.multiply(_rows_of(emphasised) - offsets, _WINDOW, out=padded[:, :WIDTH])
    energies: Floats = np.abs(np.fft.rfft(padded, norm="forward")) ** 2 @ _FILTERS
    return np.log(np.maximum(energies, _LEAST_ENERGY))


def _rows_of(samples: Samples) -> Floats:
    size = samples.itemsize
    return np.ndarray(((len(samples) - WIDTH) // HOP + 1, WIDTH), np.float32, samples, strides=(HOP * size, size))


class RollingFeatures:
    """The filter bank of a stream's latest audio. Each row is computed once, and none while nobody asks."""

    def __init__(self, audio: Ring, frames: int) -> None:
        self._rows = LazyRing(partial(_stream_rows, audio), frames * ROWS_PER_FRAME, BANDS)

    def rows(self, first_frame: int, end_frame: int) -> Floats:
        return self._rows.rows(first_frame * ROWS_PER_FRAME, end_frame * ROWS_PER_FRAME)


def _stream_rows(audio: Ring, start: int, stop: int) -> Floats:
    # A row ends where its hop ends, so it needs no audio from the future.
    return log_mel(audio.rows((start + 1) * HOP - WIDTH, stop * HOP))
