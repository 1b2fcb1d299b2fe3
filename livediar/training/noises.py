"""Sounds that are not speech: recordings bent out of shape, and synthesised music, machines and clatter."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from livediar.audio import RATE, Floats, Samples
from livediar.training.acoustics import HERTZ, coloured, excerpt_at_speed, gain, log_uniform, random_colour
from livediar.training.corpus import unit_power

LENGTH = 5 * RATE
_TIME = np.arange(LENGTH, dtype=np.float32) / RATE


def _white(rng: Generator, count: int = LENGTH) -> Samples:
    return rng.standard_normal(count, dtype=np.float32)


def _wander(rng: Generator, per_second: float, count: int = LENGTH) -> Floats:
    """A curve of about unit size that changes course this often."""
    knots = int(count / RATE * per_second) + 2
    return np.interp(np.arange(count) * per_second / RATE, np.arange(knots), rng.normal(size=knots)).astype(np.float32)


def _timbre(rng: Generator, pitch: float) -> Floats:
    """One period of a harmonic sound."""
    harmonics = np.arange(1, int(np.clip(7000 / pitch, 2, 60)))
    strengths = harmonics ** -rng.uniform(0.3, 2.5) * np.exp(rng.normal(0, 0.8, len(harmonics)))
    period: Floats = fft.irfft(np.r_[0, strengths * np.exp(6.3j * rng.random(len(harmonics)))], 4096)
    return unit_power(period.astype(np.float32))


def _play(period: Floats, pitch: Floats) -> Samples:
    played: Samples = period[(np.cumsum(pitch, dtype=np.float64) * (len(period) / RATE)).astype(int) % len(period)]
    return played


def _add(sound: Samples, start: int, event: Samples) -> None:
    sound[start : start + len(event)] += event[: max(len(sound) - start, 0)]


def room_tone(rng: Generator) -> Samples:
    """The steady rumble and hiss under every real recording."""
    slope = (-rng.uniform(0, 9) * np.log2(1 + HERTZ / 100)).astype(np.float32)
    return unit_power(coloured(_white(rng), slope + random_colour(rng, 5)))


def _air(rng: Generator) -> Samples:
    """Fans, water and traffic: steady, surging or throbbing."""
    swell = _wander(rng, log_uniform(rng, 0.5, 30)) + np.sin(_TIME * log_uniform(rng, 3, 100)) * rng.random()
    envelope: Floats = np.exp(swell * rng.choice([0, 0.2, 0.7]).item())
    return room_tone(rng) * envelope


def _motor(rng: Generator) -> Samples:
    pitch = log_uniform(rng, 30, 500)
    drift = np.exp(_wander(rng, log_uniform(rng, 0.2, 2)) * log_uniform(rng, 0.001, 0.1))
    return _play(_timbre(rng, pitch), pitch * drift) + unit_power(_air(rng)) * log_uniform(rng, 0.05, 2)


def _music(rng: Generator) -> Samples:
    """One to four instruments, plucked or bowed, on a common beat. One alone also serves as a beeper."""
    sound, beat = np.zeros(LENGTH, np.float32), log_uniform(rng, 0.1, 0.5)
    for _ in range(rng.integers(1, 5)):
        root, start = log_uniform(rng, 60, 900), 0
        bright, dull = _timbre(rng, root * 2), _timbre(rng, root * 6)
        attack, decay = log_uniform(rng, 0.002, 0.1), log_uniform(rng, 0.06, 3)
        vibrato, ring = rng.choice([0, 0, 0.005, 0.02]).item(), rng.uniform(0.7, 2)
        while start < LENGTH:
            step = int(beat * RATE * rng.choice([1, 1, 2, 4]))
            time = _TIME[: int(step * ring)]
            pitch = root * 2 ** (int(rng.integers(-5, 13)) / 12) * (1 + vibrato * np.sin(35 * time))
            fading = np.exp(-time / decay)
            envelope = np.minimum(time / attack, 1) * fading * np.minimum(time[::-1] / 0.03, 1)
            note = _play(bright, pitch) * fading + _play(dull, pitch) * 0.5
            _add(sound, start, note * envelope * gain(rng.uniform(-10, 0)))
            start += step
    sound += unit_power(_clatter(rng)) * (sound.std() * rng.choice([0, 0, 0.4]).item())
    return sound


def _clatter(rng: Generator) -> Samples:
    """Knocks, keys, footsteps and crockery: a few ringing objects, struck at random."""
    sound = np.zeros(LENGTH, np.float32)
    time = _TIME[: RATE // 2]
    for _ in range(rng.integers(1, 5)):
        centre, decay = log_uniform(rng, 80, 4000), log_uniform(rng, 0.003, 0.12)
        strike = coloured(_white(rng, len(time)), random_colour(rng, 9)) * np.exp(-time / log_uniform(rng, 0.002, 0.08))
        strike *= log_uniform(rng, 0.2, 5) / np.abs(strike).max()
        for _ in range(rng.integers(0, 7)):
            mode = min(centre * log_uniform(rng, 0.6, 4), 7800)
            strike += np.sin(2 * np.pi * mode * time) * np.exp(-time / (decay * rng.uniform(0.4, 1))) * rng.random()
        for start in rng.integers(LENGTH, size=int(log_uniform(rng, 1, 25))):
            _add(sound, start, strike * gain(rng.uniform(-20, 0)))
    return sound


def _rustle(rng: Generator) -> Samples:
    """Paper, breath, splashes and scraping: bursts of noise, some as long as syllables."""
    sound = np.zeros(LENGTH, np.float32)
    for _ in range(rng.integers(1, 4)):
        bursts = np.maximum(_wander(rng, log_uniform(rng, 2, 20)) - rng.uniform(-0.5, 0.8), 0.01)
        grain = np.exp(_wander(rng, 200) * rng.random())
        sound += unit_power(coloured(_white(rng), random_colour(rng, 9))) * bursts * grain
    return sound


_SYNTHESISERS: tuple[Callable[[Generator], Samples], ...] = (
    *(_air, _air, _motor, _rustle, _rustle),
    *(_music, _music, _clatter, _clatter),
)


def _one_sound(recordings: Sequence[Samples], rng: Generator) -> Samples:
    if not recordings or rng.random() < 0.45:
        return unit_power(_SYNTHESISERS[rng.integers(len(_SYNTHESISERS))](rng))
    speed = log_uniform(rng, 0.6, 1.5) if rng.random() < 0.75 else 1
    sound = excerpt_at_speed(recordings[int(rng.integers(len(recordings)))], LENGTH, speed, rng)
    return unit_power(sound[::-1].copy() if rng.random() < 0.15 else sound)


def make_noises(
    recordings: Sequence[Samples], rooms: Sequence[Sequence[Samples]], count: int, rng: Generator
) -> list[Samples]:
    """Five-second noises at unit power."""
    noises = []
    for _ in range(count):
        sound = coloured(_one_sound(recordings, rng), random_colour(rng, 4))
        if rng.random() < 0.5:
            sound = signal.fftconvolve(sound, rooms[int(rng.integers(len(rooms)))][0])[:LENGTH]
        noises.append(unit_power(sound.astype(np.float32)))
    return noises
