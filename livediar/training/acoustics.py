"""What happens to a sound between mouth and file: rooms, microphones and telephone lines."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, ndimage, signal

from livediar.audio import RATE, Floats, Samples

ECHO = 9000
"""Samples kept of a room's response."""
CURVE_POINTS = 512
HERTZ = (np.arange(CURVE_POINTS) + 0.5) * RATE / 2 / CURVE_POINTS
_PITCH = np.log1p(HERTZ / 400) / np.log1p(RATE / 2 / 400)
_RIPPLES = np.cos(np.pi * np.arange(1, 13)[:, None] * _PITCH) / np.arange(1, 13)[:, None] ** 0.8
_SPEECH_POWER = 1 / (1 + (HERTZ / 600) ** 2) / (1 + (120 / HERTZ) ** 4)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def excerpt(samples: Samples, count: int, rng: Generator) -> Samples:
    """A piece from a random place, going round to the start if the sound runs out."""
    start = rng.integers(len(samples))
    piece = samples[start : start + count]
    return np.concatenate([piece, np.resize(samples[:count], count - len(piece))])


def excerpt_at_speed(samples: Samples, count: int, speed: float, rng: Generator) -> Samples:
    piece = excerpt(samples, int(count * speed) + 4, rng)
    changed: Samples = piece if speed == 1 else soxr.resample(piece, RATE * speed, RATE, "MQ")
    return changed[:count]


def random_colour(rng: Generator, depth_db: float) -> Floats:
    """A smooth frequency response in dB, at HERTZ."""
    curve: Floats = (rng.normal(0, depth_db, len(_RIPPLES)) @ _RIPPLES).astype(np.float32)
    return curve


def random_band(rng: Generator, telephone: bool) -> Floats:
    """The band edges of a microphone or a telephone line in dB, at HERTZ."""
    if telephone:
        low, high, order = rng.uniform(80, 350), rng.uniform(3300, 3900), rng.uniform(8, 30)
    else:
        low, high, order = log_uniform(rng, 20, 200), log_uniform(rng, 5500, 16000), rng.uniform(3, 20)
    loss = (1 + (low / HERTZ) ** rng.uniform(4, 16)) * (1 + (HERTZ / high) ** (2 * order))
    curve: Floats = (-10 * np.log10(loss)).astype(np.float32)
    return curve


def coloured(sound: Samples, curve_db: Floats) -> Samples:
    spectrum = fft.rfft(sound)
    response = np.interp(np.linspace(0, RATE / 2, len(spectrum)), HERTZ, 10 ** (curve_db / 20))
    filtered: Samples = fft.irfft(spectrum * response.astype(np.float32), len(sound))
    return filtered


def long_term_colour(samples: Samples) -> Floats:
    """A recording's smoothed spectrum in dB about its mean, at HERTZ. Much of it is the microphone's."""
    size = 2 * CURVE_POINTS
    pieces = np.resize(samples, (min(len(samples) // size + 1, 400), size)) * np.hanning(size).astype(np.float32)
    power = ndimage.gaussian_filter1d((np.abs(np.fft.rfft(pieces)[:, 1:]) ** 2).mean(0), 6)
    curve: Floats = ndimage.gaussian_filter1d(10 * np.log10(power + 1e-9), 12).astype(np.float32)
    return curve - float(curve.mean())


def _synthetic_room(rng: Generator, places: int) -> list[Samples]:
    """A direct sound, a few reflections and a diffuse tail whose treble dies first."""
    decay, damping = log_uniform(rng, 0.15, 0.8), rng.uniform(1, 2)
    time = np.arange(ECHO) / RATE
    responses = []
    for _ in range(places):
        noise = rng.standard_normal(ECHO)
        bass = signal.lfilter([0.4], [1, -0.6], noise)
        tail = bass * np.exp(-6.9 * time / decay) + (noise - bass) * np.exp(-6.9 * time * damping / decay)
        tail *= np.minimum(time / rng.uniform(0.004, 0.02), 1)
        tail *= gain(rng.uniform(-12, 6)) / np.linalg.norm(tail)
        tail[rng.integers(12, 300, 6)] += rng.uniform(-0.3, 0.55, 6)
        tail[0] = 1
        responses.append(tail.astype(np.float32))
    return responses


def _varied(response: Samples, rng: Generator) -> Samples:
    """A measured response from its direct sound on, in a room of another size and with more furniture."""
    start = max(int(np.argmax(np.abs(response) > 0.5 * np.abs(response).max())) - 16, 0)
    resized = soxr.resample(np.pad(response[start:], (0, 2 * ECHO)), RATE * rng.uniform(0.85, 1.3), RATE)[:ECHO]
    varied: Samples = (resized * np.exp(-rng.uniform(2, 14) * np.arange(ECHO) / RATE)).astype(np.float32)
    return varied


def _at_unit_gain(response: Samples) -> Samples:
    """Scale a response so that speech comes out about as loud as it went in."""
    power = (np.abs(np.fft.rfft(response, 32 * CURVE_POINTS)[1:]) ** 2).reshape(CURVE_POINTS, -1).mean(1)
    return response * np.float32(np.average(power, weights=_SPEECH_POWER) ** -0.5)


def make_rooms(measured: Mapping[Path, Samples], count: int, rng: Generator, places: int = 3) -> list[list[Samples]]:
    """Rooms, each as its responses at a few places. Measured responses in one folder are one room."""
    folders: dict[Path, list[Samples]] = {}
    for path, response in measured.items():
        folders.setdefault(path.parent, []).append(response)
    real = list(folders.values())
    rooms = []
    for _ in range(count):
        if real and rng.random() < 0.6:
            room = real[rng.integers(len(real))]
            responses = [_varied(room[index], rng) for index in rng.integers(len(room), size=places)]
        else:
            responses = _synthetic_room(rng, places)
        rooms.append([_at_unit_gain(response) for response in responses])
    return rooms
