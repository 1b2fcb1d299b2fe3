"""How well a network does on voices that it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from livediar.audio import RATE, Floats, Samples
from livediar.training.conversations import Batch
from livediar.training.corpus import Speaker
from livediar.training.filterbank import features_of
from livediar.training.network import DELAY_FRAMES, Network

_ENROLMENT = 10 * RATE
_TRIAL_FRAMES = 75
_TRIAL_SPEECH = 9 * RATE + RATE // 4


@dataclass(frozen=True)
class Report:
    """Errors in percent."""

    equal_error_3s: float
    equal_error_1s: float
    missed_speech: float
    false_speech: float

    def __str__(self) -> str:
        return (
            f"equal error rate {self.equal_error_3s:.1f}% at 3 s, {self.equal_error_1s:.1f}% at 1 s; "
            f"speech missed {self.missed_speech:.1f}%, false {self.false_speech:.1f}%"
        )


def equal_error_rate(scores: Floats, same: np.ndarray) -> float:
    """The percentage at which as many true pairs are refused as false ones accepted."""
    ranked = same.ravel()[np.argsort(scores.ravel())]
    refused = np.cumsum(ranked) / ranked.sum()
    accepted = 1 - np.cumsum(~ranked) / (~ranked).sum()
    return float(100 * np.maximum(refused, accepted).min())


def _sides(speaker: Speaker) -> tuple[Samples, Samples]:
    """Speech to enrol and speech to test, from different recordings if there are several."""
    recordings = sorted(speaker.recordings, key=len)
    enrolment, trial = recordings[-2:][::-1] if len(recordings) > 1 else np.array_split(recordings[0], 2)
    return np.resize(enrolment, _ENROLMENT), np.resize(trial, _TRIAL_SPEECH)


class Validation:
    """Trials of 3 s and 1 s against a 10 s enrolment, and activity on simulated conversations."""

    def __init__(self, speakers: Sequence[Speaker], conversations: Sequence[Batch]) -> None:
        self._sides = [[features_of(side) for side in _sides(speaker)] for speaker in speakers]
        self._conversations = conversations

    @torch.no_grad()
    def __call__(self, network: Network) -> Report:
        enrolments, trials = (
            torch.cat([network.rows(network(fbank[None]))[:, DELAY_FRAMES:] for fbank in side])
            for side in zip(*self._sides, strict=True)
        )
        prints = functional.normalize(enrolments.sum(1))

        def error_with(frames: int) -> float:
            scores = functional.normalize(trials.unfold(1, frames, frames).sum(3), dim=2) @ prints.T
            same = torch.eye(len(prints), dtype=torch.bool)[:, None].expand_as(scores)
            return equal_error_rate(scores.numpy(), same.numpy())

        nobody = torch.cat([network(b.fbank).activity.softmax(2)[..., 0] for b in self._conversations])
        heard, spoken = nobody < 0.5, torch.cat([batch.speaking.any(1) for batch in self._conversations])
        missed, false = (100 * float(wrong.float().mean()) for wrong in (~heard[spoken], heard[~spoken]))
        return Report(error_with(_TRIAL_FRAMES), error_with(_TRIAL_FRAMES // 3), missed, false)
