"""Training the streaming network from nothing or from an earlier model, on a folder of speakers."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np
from rich.progress import Progress

from livediar.errors import LivediarError
from livediar.files import write_whole
from livediar.training.conversations import Conversations
from livediar.training.corpus import Speaker, read_sounds, read_speakers
from livediar.training.export import checked_onnx, from_onnx, read_model
from livediar.training.trainer import Trainer, best_device
from livediar.training.validation import Report, Validation
from livediar.training.whitening import whitened

_MOST_HELD_OUT = 60
_SECONDS_BETWEEN_SAVES = 300
_WHITENING_SPEAKERS = 400
_WHITENING_BATCHES = 50


@dataclass(frozen=True)
class Recipe:
    voices: Path
    noise: Path | None = None
    rooms: Path | None = None
    validation: Path | None = None
    """Speakers to measure on. Without it a tenth of `voices` is held out."""
    start: Path | None = None
    """A model of this design, whose weights take the place of random ones."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """How much more often to draw the speakers whose names match a pattern."""
    window: float = 4.0
    batch: int = 24
    seed: int = 0
    minutes: float = 60.0
    steps: int | None = None
    """Replaces `minutes`, and makes the run repeatable."""


def sampling_shares(speakers: Sequence[Speaker], weights: Mapping[str, float]) -> list[float]:
    """A speaker with four times the speech is drawn twice as often."""
    for pattern in weights:
        if not any(fnmatchcase(speaker.name, pattern) for speaker in speakers):
            raise LivediarError(f"no speaker's name matches {pattern!r}")
    return [
        math.sqrt(speaker.seconds)
        * math.prod(w for pattern, w in weights.items() if fnmatchcase(speaker.name, pattern))
        for speaker in speakers
    ]


def _split(recipe: Recipe, progress: Progress) -> tuple[list[Speaker], list[Speaker]]:
    """Speakers to train on, and others to validate on."""
    speakers = read_speakers(recipe.voices, progress)
    if recipe.validation is not None:
        unseen = read_speakers(recipe.validation, progress)
        if shared := {s.name for s in speakers} & {s.name for s in unseen}:
            raise LivediarError(f"{min(shared)} is in both folders, but validation needs speakers not trained on")
        return speakers, unseen
    if len(speakers) < 4:
        raise LivediarError(f"found {len(speakers)} speakers; 4 are needed, since 2 are held out for validation")
    shuffled = [speakers[index] for index in np.random.default_rng(recipe.seed).permutation(len(speakers))]
    held_out = min(max(len(speakers) // 10, 2), _MOST_HELD_OUT)
    return shuffled[held_out:], shuffled[:held_out]


def checkpoint_of(model: Path) -> Path:
    return model.with_name(f"{model.name}.checkpoint")


def train_base(recipe: Recipe, out: Path, progress: Progress) -> Report:
    """Write the model to `out` now and then and at the end. A checkpoint beside it lets the run go on later."""
    start = from_onnx(read_model(recipe.start)) if recipe.start else None
    noises, rooms = read_sounds(recipe.noise), read_sounds(recipe.rooms)
    speakers, unseen = _split(recipe, progress)

    simulate = partial(
        Conversations, noises=noises, rooms=rooms, seconds=recipe.window, examples=recipe.batch, seed=recipe.seed
    )
    shares = sampling_shares(speakers, recipe.weights)
    training = simulate(speakers, shares)
    trials = list(map(simulate(unseen, [1] * len(unseen)).batch, range(4)))
    # Few enough voices that each is heard in several rooms.
    panel = [speakers[index] for index in np.argsort(shares, kind="stable")[-_WHITENING_SPEAKERS:]]
    samples = list(map(simulate(panel, [1] * len(panel), speeds=[1]).batch, range(_WHITENING_BATCHES)))
    validate = Validation(unseen, trials)
    trainer, checkpoint = Trainer(training.classes, recipe.seed), checkpoint_of(out)
    identity = {"speakers": [(s.name, round(s.seconds)) for s in speakers], "seed": recipe.seed}
    if checkpoint.exists():
        trainer.resume(checkpoint, identity)
        progress.print(f"Resuming at step {trainer.steps}, after {trainer.seconds / 60:.1f} minutes")
    elif start:
        trainer.start_from(start, map(training.batch, range(training.classes // recipe.batch + 1)))
    hours = sum(speaker.seconds for speaker in speakers) / 3600
    progress.print(f"Training on {len(speakers)} speakers, {hours:.1f} h of speech, on the {best_device().type}")

    def done() -> float:
        return trainer.steps / recipe.steps if recipe.steps else trainer.seconds / (60 * recipe.minutes)

    task = progress.add_task("Training", total=1)
    while True:
        losses, next_save = [], trainer.seconds + _SECONDS_BETWEEN_SAVES
        while done() < 1 and trainer.seconds < next_save:
            started = time.monotonic()
            loss = trainer.learn(training.batch(trainer.steps), done())
            trainer.seconds += time.monotonic() - started
            losses.append((float(loss.voice), float(loss.activity)))
            progress.update(task, completed=done())
        trainer.save(checkpoint, identity)
        network = whitened(trainer.network, samples)
        report, model = validate(network), checked_onnx(network, trials[0].fbank[:4].flatten(0, 1))
        write_whole(out, model.SerializeToString())
        if losses:
            voice, activity = np.mean(losses, axis=0)
            progress.print(f"Step {trainer.steps}: voice loss {voice:.2f}, activity loss {activity:.3f}; {report}")
        if done() >= 1:
            return report
