"""What the network is trained to do: name the voice of any span, and count who is speaking."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from livediar.training.conversations import Batch
from livediar.training.network import VOICE_SIZE, Network

_SHORTEST_SPAN = 6
_LONGEST_SHORT_SPAN = 25
_SCALE = 30.0
_MARGIN = 0.25
_FRAMES_FOR_FULL_MARGIN = 50
_ACTIVITY_WEIGHT = 4.0


class Losses(NamedTuple):
    total: Tensor
    voice: Tensor
    activity: Tensor


def spans_of(batch: Batch) -> Tensor:
    """[example, 2 * role, frame]: all that each role says alone, then a short stretch of it."""
    alone = batch.alone
    rank, count = alone.cumsum(2), alone.sum(2, keepdim=True)
    length = torch.randint_like(count, _SHORTEST_SPAN, _LONGEST_SHORT_SPAN + 1)
    start = (torch.rand(count.shape, device=count.device) * (count - length + 1).clamp(min=0)).long()
    # Silence sometimes joins a span, so that it learns to weigh nothing.
    silence = ~batch.speaking.any(1, keepdim=True) & (torch.rand(count.shape, device=count.device) < 0.2)
    whole = alone | (silence & (count >= _LONGEST_SHORT_SPAN))
    return torch.cat([whole, alone & (rank > start) & (rank <= start + length)], dim=1)


class Objective(nn.Module):
    """A softmax over cosines with an additive margin, and cross-entropy on the activity."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.randn(classes, VOICE_SIZE) * 0.02)

    def forward(self, network: Network, batch: Batch, strictness: float) -> Losses:
        """`strictness`, from 0 to 1, is how much of the margin applies."""
        frames = network(batch.fbank)
        activity = functional.cross_entropy(frames.activity.flatten(0, 1), batch.speaking.sum(1).clamp(max=2).flatten())
        spans = spans_of(batch)
        usable = spans.sum(2) >= _SHORTEST_SPAN
        voice = torch.zeros_like(activity)
        if usable.sum() > 1:
            vectors = network.embed(network.pool(frames, spans)[usable])
            labels = batch.voices.repeat(1, 2)[usable]
            # A short span cannot be as sure of its voice as a long one, so less is asked of it.
            evidence = (spans.sum(2)[usable] / _FRAMES_FOR_FULL_MARGIN).clamp(max=1).sqrt()
            cosines = (vectors @ functional.normalize(self.centres).T).float()
            cosines = cosines.scatter_add(1, labels[:, None], -(_MARGIN * strictness * evidence)[:, None])
            losses = functional.cross_entropy(cosines * _SCALE, labels, reduction="none")
            voice = (losses * evidence).sum() / evidence.sum()
        return Losses(voice + _ACTIVITY_WEIGHT * activity, voice.detach(), activity.detach())
