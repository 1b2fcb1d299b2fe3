"""Simulated scraps of conversation, labelled with who speaks when."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from torch import Tensor

from livediar.audio import FRAME, RATE, Floats, Samples
from livediar.training import acoustics
from livediar.training.acoustics import CURVE_POINTS, excerpt, gain, log_uniform
from livediar.training.corpus import Speaker
from livediar.training.delivery import as_turn
from livediar.training.filterbank import filterbank, samples_for
from livediar.training.network import DELAY_FRAMES
from livediar.training.noises import make_noises, room_tone
from livediar.training.processing import processed

MOST_SPEAKERS = 3
SPEEDS = (1.0, 0.9, 1.1, 0.82, 1.2)
"""A voice played at another speed counts as another person."""
_SECONDS_FOR_ALL_SPEEDS = 12
_BRIDGED_FRAMES = 6
_STEPS_PER_SCENERY = 400
_FRAMES_PER_SECOND = RATE // FRAME

Spectrum = NDArray[np.complex64]


class Batch(NamedTuple):
    fbank: Tensor
    """[example, hop, band]"""
    speaking: Tensor
    """[example, role, frame], already shifted by the network's delay."""
    voices: Tensor
    """[example, role]: the class of each role's voice."""

    @property
    def alone(self) -> Tensor:
        """`speaking` without the overlaps."""
        return self.speaking & (self.speaking.sum(1, keepdim=True) == 1)


def plan_turns(frames: int, rng: Generator) -> NDArray[np.bool_]:
    """Who speaks in each frame, [role, frame]: changes with and without pauses, overlaps and back-channels."""
    speaking = np.zeros((MOST_SPEAKERS, frames), bool)
    roles = rng.choice(MOST_SPEAKERS + 1, p=[0.09, 0.16, 0.52, 0.23])
    role, start = 0, 0 if rng.random() < 0.5 else int(log_uniform(rng, 3, frames / 2))
    while roles and start < frames:
        seconds = rng.uniform(0.25, 0.8) if rng.random() < 0.2 else rng.uniform(0.9, 3.5 if roles == 1 else 2.4)
        end = start + int(seconds * _FRAMES_PER_SECOND)
        speaking[role, start:end] = True
        other = (role + 1) % roles
        if other != role and end - start > 35 and rng.random() < 0.15:
            interjection = rng.integers(start + 5, end - 15)
            speaking[other, interjection : interjection + rng.integers(7, 20)] = True
        manner = rng.random()
        if other == role or manner < 0.4:
            start = end + int(log_uniform(rng, 4, 40))
        elif manner < 0.7:
            start = end + int(rng.integers(3))
        else:
            start = max(start + 4, end - int(rng.integers(3, 28)))
        role = other
    return speaking


def _runs(marks: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)


def bridge_pauses(speaking: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A short pause between one person's words is part of the turn."""
    bridged = speaking.copy()
    for marks in bridged:
        for end, start in _runs(marks).ravel()[1:-1].reshape(-1, 2):
            marks[end:start] = start - end <= _BRIDGED_FRAMES
    return bridged


class Conversations:
    """Batches that depend only on the seed and the step, so a resumed run sees what an unbroken one would."""

    def __init__(
        self,
        speakers: Sequence[Speaker],
        shares: Sequence[float],
        noises: Mapping[Path, Samples],
        rooms: Mapping[Path, Samples],
        *,
        seconds: float,
        examples: int,
        seed: int,
        speeds: Sequence[float] = SPEEDS,
    ) -> None:
        self._speakers, self._speeds = speakers, speeds
        self._recorded_noises, self._measured_rooms = list(noises.values()), rooms
        self._examples, self._seed = examples, seed
        self._frames = round(seconds * _FRAMES_PER_SECOND)
        self._length = samples_for(self._frames)
        self._fft = (
            2 * CURVE_POINTS * fft.next_fast_len((self._length + acoustics.ECHO) // (2 * CURVE_POINTS) + 1, True)
        )
        self._shares = np.array(shares) / sum(shares)
        counts = [len(speeds if s.seconds >= _SECONDS_FOR_ALL_SPEEDS else speeds[:3]) for s in speakers]
        self._first_class = np.cumsum([0, *counts])
        self.classes = int(self._first_class[-1])
        self._colours = [[acoustics.long_term_colour(speech) for speech in s.recordings] for s in speakers]
        self._usual_colour = np.mean([colours[0] for colours in self._colours], axis=0)
        self._scenery = -1
        self._rooms: list[list[Spectrum]] = []
        self._noises: list[Samples] = []
        self._room_tones: list[Samples] = []

    def batch(self, step: int) -> Batch:
        self._change_scenery(step // _STEPS_PER_SCENERY)
        rng = np.random.default_rng([self._seed, 0, step])
        examples = [self._example(rng) for _ in range(self._examples)]
        return Batch(*(torch.stack(parts) for parts in zip(*examples, strict=True)))

    def _change_scenery(self, scenery: int) -> None:
        """Rooms and noises cost too much to make for every example."""
        if scenery != self._scenery:
            rng = np.random.default_rng([self._seed, 1, scenery])
            rooms = acoustics.make_rooms(self._measured_rooms, 8 * self._examples, rng)
            self._noises = make_noises(self._recorded_noises, rooms, 20 * self._examples, rng)
            self._room_tones = [room_tone(rng) for _ in range(2 * self._examples)]
            self._rooms = [[self._spectrum(response) for response in room] for room in rooms]
            self._scenery = scenery

    def _spectrum(self, samples: Samples) -> Spectrum:
        """[curve point, bin], so that a curve can be applied by broadcasting."""
        spectrum: Spectrum = fft.rfft(samples, self._fft)
        return spectrum[:-1].reshape(CURVE_POINTS, -1)

    def _example(self, rng: Generator) -> Batch:
        speaking = plan_turns(self._frames, rng)
        cast = rng.choice(len(self._speakers), min(MOST_SPEAKERS, len(self._speakers)), replace=False, p=self._shares)
        speaking[len(cast) :] = False
        voices = np.zeros(MOST_SPEAKERS, np.int64)
        # Everyone shares the room, the noise and the microphone, so none of them tells two people apart.
        room = self._rooms[rng.integers(len(self._rooms))] if rng.random() < 0.65 else None
        mix = self._spectrum(self._background(rng))
        for role in np.flatnonzero(speaking.any(axis=1)):
            first, last = self._first_class[cast[role] : cast[role] + 2]
            voices[role] = rng.integers(first, last)
            voice = self._voice(cast[role], self._speeds[voices[role] - first], speaking[role], rng)
            mix += voice if room is None else voice * room[role]
        band = acoustics.random_band(rng, telephone=rng.random() < 0.2)
        # A speakerphone or a cheap microphone also has resonances.
        mix *= _response(band + acoustics.random_colour(rng, 5) * (rng.random() < 0.2))
        samples = torch.from_numpy(fft.irfft(mix.ravel(), self._fft)[: self._length])
        fbank = torch.from_numpy(processed(filterbank(_recorded(samples, rng)).numpy(), rng))
        delayed = np.pad(bridge_pauses(speaking), ((0, 0), (DELAY_FRAMES, 0)))[:, : self._frames]
        return Batch(fbank, torch.from_numpy(delayed), torch.from_numpy(voices))

    def _voice(self, index: int, speed: float, speaking: NDArray[np.bool_], rng: Generator) -> Spectrum:
        recordings = self._speakers[index].recordings
        lengths = np.array([len(speech) for speech in recordings])
        chosen = rng.choice(len(recordings), p=lengths / lengths.sum())
        track = np.zeros(self._length, np.float32)
        for start, end in _runs(speaking) * FRAME:
            piece = acoustics.excerpt_at_speed(recordings[chosen], end - start, speed * rng.uniform(0.99, 1.01), rng)
            track[start:end] = as_turn(piece, rng)
        # Most speakers were recorded once. Replacing their microphone's colour keeps it from identifying them.
        own = np.interp(acoustics.HERTZ / speed, acoustics.HERTZ, self._colours[index][chosen] - self._usual_colour)
        colour = acoustics.random_colour(rng, 2.5) - np.clip(own, -12, 12) * rng.random()
        return self._spectrum(track) * _response(colour - colour[8:64].mean() + np.clip(rng.normal(0, 4), -9, 7))

    def _background(self, rng: Generator) -> Samples:
        below_speech = rng.uniform(3, 25) if rng.random() < 0.6 else rng.uniform(25, 55)
        background = np.zeros(self._length, np.float32)
        for layer in range(rng.integers(1, 3)):
            noise = excerpt(self._noises[rng.integers(len(self._noises))], self._length, rng)
            if rng.random() < 0.15:
                # A sound that starts or stops is not speech either.
                cut = rng.integers(self._length)
                noise[slice(cut) if rng.random() < 0.5 else slice(cut, None)] *= log_uniform(rng, 0.003, 0.3)
            background += noise * gain(-below_speech - layer * rng.uniform(0, 25))
        if rng.random() < 0.5:
            background += excerpt(self._room_tones[rng.integers(len(self._room_tones))], self._length, rng) * gain(
                -rng.uniform(8, 35)
            )
        return background


def _response(curve_db: Floats) -> Spectrum:
    return (10 ** (curve_db[:, None] / 20)).astype(np.complex64)


def _recorded(samples: Tensor, rng: Generator) -> Tensor:
    """At a random level, and sometimes overdriven or rounded to 16 bits."""
    samples = samples / (samples.square().mean().sqrt() + 1e-9)
    if rng.random() < 0.12:
        ceiling = rng.uniform(1.5, 5)
        samples = torch.tanh(samples / ceiling) * ceiling
    samples = samples * gain(rng.uniform(-58, -18))
    return (samples * 32768).round() / 32768 if rng.random() < 0.5 else samples
