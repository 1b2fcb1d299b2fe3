"""Fits a voiceprint to one clip: its voice vector as recorded, and as it would sound across a room."""

import numpy as np

from livediar.audio import RATE, Floats, Samples
from livediar.models.interface import unit
from livediar.models.listener import Models
from livediar.models.utterance import utterance_vector

VERSION = 3
"""Raised whenever the fitting changes, so that stored voiceprints are fitted again."""
ROOMS = ((0.25, 6.0, 22.0), (0.4, 0.0, 15.0), (0.6, 3.0, 10.0))
"""Seconds of reverberation, and the direct sound's and the speech's lead over echo and noise in dB."""
COPY_SECONDS = 5
"""Each copy is of another part of the clip, so that fitting costs little more than hearing it twice."""


def fit(speech: Samples, models: Models) -> Floats:
    """A unit vector."""
    random = np.random.default_rng(0)
    length = min(len(speech), COPY_SECONDS * RATE)
    starts = np.linspace(0, len(speech) - length, len(ROOMS), dtype=int)
    copies = [_in_room(speech[start:][:length], *room, random) for start, room in zip(starts, ROOMS, strict=True)]
    return unit(utterance_vector(speech, models) + utterance_vector(np.concatenate(copies), models))


def _in_room(
    speech: Samples, seconds: float, direct_db: float, snr_db: float, random: "np.random.Generator"
) -> Samples:
    length = int(seconds * RATE)
    response = random.normal(size=length) * 10 ** (-3 * np.arange(length) / length)
    response[0] = np.linalg.norm(response) * 10 ** (direct_db / 20)
    size = 1 << (len(speech) + length).bit_length()
    wet = np.fft.irfft(np.fft.rfft(speech, size) * np.fft.rfft(response, size))[: len(speech)]
    return _with_noise(wet * (speech.std() / wet.std()), snr_db, random)


def _with_noise(speech: Samples, snr_db: float, random: "np.random.Generator") -> Samples:
    white = np.fft.rfft(random.normal(size=1 << len(speech).bit_length()))
    pink = np.fft.irfft(white / np.sqrt(np.arange(len(white)) + len(white) / 80))[: len(speech)]
    noisy: Samples = (speech + pink * (speech.std() / pink.std() * 10 ** (-snr_db / 20))).astype(np.float32)
    return noisy
