"""Transfer learning: fit the last layers of a trained model to new people, on short windows of their speech."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy import signal
from torch import Tensor, nn
from torch.nn import functional

from livediar.audio import FRAME, RATE, Samples
from livediar.errors import LivediarError
from livediar.training import acoustics
from livediar.training.adaptable import Adaptable
from livediar.training.conversations import Conversations
from livediar.training.corpus import Speaker, unit_power
from livediar.training.filterbank import features_of, samples_for
from livediar.training.noises import make_noises
from livediar.training.trainer import best_device, mixed_precision

_HELD_OUT = 0.2
_WINDOWS_PER_PERSON = 192
_MOST_TEST_WINDOWS = 300
_BATCH = 64
_SCALE = 20.0
_MARGIN = 0.2


@dataclass(frozen=True)
class Epoch:
    """Epoch 0 is the unchanged model with each person's mean vector. Scores are percentages of test windows."""

    number: int
    accuracy: float
    mean_recall: float
    """Each person's accuracy, averaged, so that the talkative do not hide the quiet."""


def hold_out(people: Sequence[Speaker], window: float) -> tuple[list[Speaker], list[Speaker]]:
    """Keep the end of each person's speech for testing."""
    training, testing = [], []
    for person in people:
        speech = np.concatenate(person.recordings)
        cut = max(len(speech) - max(int(len(speech) * _HELD_OUT), _window_samples(window)), 0)
        training.append(Speaker(person.name, [speech[:cut]]))
        testing.append(Speaker(person.name, [speech[cut:]]))
    return training, testing


def _window_samples(seconds: float) -> int:
    return samples_for(round(seconds * RATE / FRAME))


def _check_people(training: Sequence[Speaker], testing: Sequence[Speaker], length: int) -> None:
    if strangers := {person.name for person in testing} - {person.name for person in training}:
        raise LivediarError(f"{min(strangers)} has recordings to test on but none to train on")
    for purpose, people in (("train", training), ("test", testing)):
        for person in people:
            if sum(map(len, person.recordings)) < length:
                raise LivediarError(
                    f"{person.name} has {person.seconds:.1f} s of speech to {purpose} on, less than one window"
                )


class Transfer:
    def __init__(
        self,
        model: Adaptable,
        training: Sequence[Speaker],
        testing: Sequence[Speaker],
        *,
        noises: Mapping[Path, Samples],
        rooms: Mapping[Path, Samples],
        window: float = 1.0,
        seed: int = 0,
    ) -> None:
        self._length = _window_samples(window)
        _check_people(training, testing, self._length)
        self._rng, self._device = np.random.default_rng(seed), best_device()
        self._model = model.to(self._device)
        self._rooms = acoustics.make_rooms(rooms, 30, self._rng, places=1)
        self._noises = make_noises(list(noises.values()), self._rooms, 40, self._rng)
        self._conversations = Conversations(
            training, [1] * len(training), noises, rooms, seconds=3, examples=4, seed=seed
        )
        labels = {person.name: label for label, person in enumerate(training)}
        self._windows, self._labels = self._prepared({labels[p.name]: self._random_windows(p) for p in training})
        self._tests, self._answers = self._prepared({labels[p.name]: self._successive_windows(p) for p in testing})
        sums = functional.one_hot(self._labels).float().T @ self._vectors(self._windows)
        self._centres = nn.Parameter(functional.normalize(sums))

    def epochs(self, count: int) -> Iterator[Epoch]:
        """Train, and give the score before the first epoch and after each."""
        yield self._score(0)
        trainable = [parameter for parameter in self._model.parameters() if parameter.requires_grad]
        optimiser = torch.optim.Adam(
            [{"params": trainable, "lr": self._model.learning_rate}, {"params": [self._centres], "lr": 2e-3}]
        )
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, count)
        step = 0
        for number in range(1, count + 1):
            for chosen in torch.split(torch.from_numpy(self._rng.permutation(len(self._labels))), _BATCH):
                with mixed_precision(self._device):
                    vectors = self._model(self._windows[chosen])
                    drift = self._model.drift(self._conversations, step)
                labels = self._labels[chosen]
                margins = _MARGIN * functional.one_hot(labels, len(self._centres))
                loss = functional.cross_entropy(_SCALE * (self._cosines(vectors) - margins), labels)
                optimiser.zero_grad()
                torch.autograd.backward(loss + drift)
                optimiser.step()
                step += 1
            schedule.step()
            yield self._score(number)

    def _random_windows(self, person: Speaker) -> Iterator[Samples]:
        """Equally many for everyone. Every second one is moved to another room, microphone and background."""
        speech = np.concatenate(person.recordings)
        for index, start in enumerate(self._rng.integers(len(speech) - self._length + 1, size=_WINDOWS_PER_PERSON)):
            window = speech[start : start + self._length]
            yield self._elsewhere(window, self._rng) if index % 2 else window

    def _successive_windows(self, person: Speaker) -> Iterator[Samples]:
        speech = np.concatenate(person.recordings)
        for start in range(0, len(speech) - self._length + 1, max(self._length, len(speech) // _MOST_TEST_WINDOWS)):
            yield speech[start : start + self._length]

    def _elsewhere(self, window: Samples, rng: Generator) -> Samples:
        if rng.random() < 0.6:
            window = signal.fftconvolve(window, self._rooms[rng.integers(len(self._rooms))][0])[: len(window)]
        noise = acoustics.excerpt(self._noises[rng.integers(len(self._noises))], len(window), rng)
        colour = acoustics.random_colour(rng, 2.5) + acoustics.random_band(rng, telephone=rng.random() < 0.1)
        return unit_power(acoustics.coloured(window + noise * acoustics.gain(-rng.uniform(10, 40)), colour))

    def _prepared(self, windows: Mapping[int, Iterator[Samples]]) -> tuple[Tensor, Tensor]:
        pairs = [(self._model.prepare(features_of(w)), label) for label, group in windows.items() for w in group]
        inputs, labels = zip(*pairs, strict=True)
        return torch.stack(inputs).to(self._device), torch.tensor(labels, device=self._device)

    @torch.no_grad()
    def _vectors(self, windows: Tensor) -> Tensor:
        with mixed_precision(self._device):
            return torch.cat([self._model(part) for part in torch.split(windows, _BATCH)])

    def _cosines(self, vectors: Tensor) -> Tensor:
        return vectors @ functional.normalize(self._centres).T

    def _score(self, number: int) -> Epoch:
        right = 100 * (self._cosines(self._vectors(self._tests)).argmax(1) == self._answers).float()
        recalls = [float(right[self._answers == label].mean()) for label in set(self._answers.tolist())]
        return Epoch(number, float(right.mean()), float(np.mean(recalls)))
