"""Making read speech more like talk, which hesitates and trails off."""

import numpy as np
from numpy.random import Generator

from livediar.audio import FRAME, RATE, Samples

_GRAIN = 512
_HOP = _GRAIN // 2
_SEARCH = 110
"""Samples either way: half the longest pitch period."""
_FADE = np.hanning(_GRAIN + 1)[:-1].astype(np.float32)
_VOWEL = RATE // 10


def drawn_out(speech: Samples, rng: Generator) -> Samples:
    """Hold one vowel for up to 0.8 s, like an "uh". Without these, a held vowel is taken for a musical note.

    The length stays the same, so the end is lost.
    """
    margin = _GRAIN + _SEARCH
    blocks = speech[margin : len(speech) * 2 // 3]
    blocks = blocks[: len(blocks) // FRAME * FRAME].reshape(-1, FRAME)
    if len(blocks) < 3:
        return speech
    # Neighbouring samples agree in a vowel and not in a hiss.
    voicing = np.convolve((blocks[:, 1:] * blocks[:, :-1]).sum(1), np.ones(3), "valid")
    start = margin + int(voicing.argmax()) * FRAME
    grains = int(rng.uniform(0.25, 0.8) * RATE / _HOP)
    held = np.zeros((grains + 1) * _HOP, np.float32)
    held[:_HOP] = speech[start : start + _HOP] * _FADE[_HOP:]
    source = start - _HOP
    for grain in range(grains):
        # Take each grain from where it best continues the last, so that the pitch stays smooth.
        wanted = start + _VOWEL * grain // grains - _SEARCH
        natural = speech[source + _HOP : source + _HOP + _GRAIN]
        source = wanted + int(np.correlate(speech[wanted : wanted + _GRAIN + 2 * _SEARCH], natural).argmax())
        held[grain * _HOP : grain * _HOP + _GRAIN] += speech[source : source + _GRAIN] * _FADE
    return np.concatenate([speech[:start], held[:-_HOP], speech[source + _HOP :]])[: len(speech)]


def as_turn(speech: Samples, rng: Generator) -> Samples:
    """A piece cut from continuous speech, with soft edges and a loudness that drifts."""
    if rng.random() < 0.2:
        speech = drawn_out(speech, rng)
    edges = rng.integers(80, FRAME, size=2)
    levels = 10 ** (rng.uniform(-4, 3, size=3) / 20)
    places = [0, edges[0], len(speech) // 2, len(speech) - edges[1], len(speech)]
    envelope: Samples = np.interp(np.arange(len(speech)), places, [0, *levels, 0]).astype(np.float32)
    return speech * envelope
