"""What devices and calling apps do to a recording, imitated on its log-mel bands, where it costs next to nothing."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from livediar.audio import Floats
from livediar.audio.features import BANDS

_DECIBEL = np.log(10) / 10


def _denoised(fbank: Floats, rng: Generator) -> Floats:
    """Turns down each band while it is near its own noise floor, and with it the quiet parts of speech."""
    power = np.exp(fbank)
    noise = np.partition(power, len(power) // 8, axis=0)[len(power) // 8] * rng.uniform(2, 8)
    kept = 1 - noise / ndimage.uniform_filter(power, (rng.integers(1, 5), 3)).clip(1e-7)
    denoised: Floats = fbank + 2 * np.log(kept.clip(10 ** (-rng.uniform(8, 30) / 20)))
    return denoised


def _levelled(fbank: Floats, rng: Generator) -> Floats:
    """Automatic gain: quick to turn down, and slow to turn up."""
    hold = int(rng.integers(5, 60))
    peaks = ndimage.maximum_filter1d(np.log(np.exp(fbank).mean(1)), hold, origin=(hold - 1) // 2)
    peaks = ndimage.uniform_filter1d(peaks - peaks.max(), 5).clip(-30 * _DECIBEL)
    levelled: Floats = fbank - rng.uniform(0.3, 0.9) * peaks[:, None]
    return levelled


def _coded(fbank: Floats, rng: Generator) -> Floats:
    """A codec short of bits: rough levels, a smeared treble, and holes where the sound is faint."""
    blocks = np.ones((2, 4), np.float32)
    rough, chance = (np.kron(rng.random((len(fbank) // 2, BANDS // 4), np.float32), blocks) for _ in range(2))
    smeared = ndimage.uniform_filter(fbank, (2, 3))
    coded = np.where(np.arange(BANDS) > rng.integers(20, 60), smeared, fbank) + (rough - 0.5) * rng.uniform(0.3, 1.5)
    faint = coded < coded.max(1, keepdims=True) - rng.uniform(25, 50) * _DECIBEL
    holed: Floats = coded - (faint & (chance < rng.uniform(0, 0.6))) * 20 * _DECIBEL
    return holed


def _masked(fbank: Floats, rng: Generator) -> Floats:
    """Blurs away a few neighbouring bands, so that no single one is relied on."""
    width = int(rng.integers(2, 10))
    low = int(rng.integers(BANDS - width + 1))
    fbank[:, low : low + width] = fbank[:, low : low + width].mean(1, keepdims=True)
    return fbank


def processed(fbank: Floats, rng: Generator) -> Floats:
    """[hop, band], for an even number of hops."""
    for process, chance in ((_denoised, 0.2), (_levelled, 0.15), (_coded, 0.2), (_masked, 0.4)):
        if rng.random() < chance:
            fbank = process(fbank, rng).astype(np.float32)
    return fbank
