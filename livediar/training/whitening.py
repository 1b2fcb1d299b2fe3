"""The last step of training: rescaling the voice space, so that cosines tell similar voices apart."""

from collections.abc import Iterable, Sequence
from copy import deepcopy

import torch
from torch import Tensor
from torch.nn import functional

from livediar.training.conversations import Batch
from livediar.training.network import VOICE_SIZE, Network
from livediar.training.trainer import mixed_precision

_SPAN_FRAMES = 12
_FLOOR = 0.1
"""Added to variances whose mean is 2, so that unused directions are not blown up."""
_MEAN_LENGTH, _MEASURED_BATCHES = 9.1, 4


def _short_spans(network: Network, batches: Iterable[Batch]) -> tuple[Tensor, Tensor]:
    """Unit vectors of half a second each, and whose they are."""
    device = network.projection.weight.device
    vectors, voices = [], []
    for batch in batches:
        with mixed_precision(device):
            rows = network.rows(network(batch.fbank.to(device))).float().cpu()
        for example, role in (batch.alone.sum(2) >= _SPAN_FRAMES).nonzero():
            spans = rows[example, batch.alone[example, role]].unfold(0, _SPAN_FRAMES, _SPAN_FRAMES).sum(2)
            vectors.append(functional.normalize(spans))
            voices.append(batch.voices[example, role].expand(len(spans)))
    return torch.cat(vectors), torch.cat(voices)


def whitening_matrix(vectors: Tensor, voices: Tensor) -> Tensor:
    """Shrinks two kinds of direction: those in which one voice varies with words and rooms, and the few, such as
    pitch, that account for most of the variety among voices and so make all men or all women look alike.
    """
    members = functional.one_hot(voices).float()
    within = vectors - (members.T @ vectors / members.sum(0).clamp(min=1)[:, None])[voices]
    scatters = [x.T @ x / (x.square().sum() + 1e-9) for x in (within, vectors - vectors.mean(0))]
    variances, directions = torch.linalg.eigh((scatters[0] + scatters[1]) * VOICE_SIZE)
    matrix: Tensor = directions * (variances + _FLOOR).rsqrt() @ directions.T
    return matrix


@torch.no_grad()
def whitened(network: Network, batches: Sequence[Batch]) -> Network:
    """A copy on the CPU, with the whitening folded into its last layer."""
    matrix = whitening_matrix(*_short_spans(network, batches))
    network = deepcopy(network).cpu()
    mean, variance = (network.centring.get_buffer(name) for name in ("running_mean", "running_var"))
    matrix *= (variance + network.centring.eps).rsqrt()
    network.projection.weight.copy_(matrix @ network.projection.weight)
    mean.copy_(matrix @ mean)
    variance.fill_(1)
    # The tracker reads from a row's length how clearly a voice is heard, so every model must have one scale.
    rows = torch.cat([network.rows(network(batch.fbank))[batch.alone.any(1)] for batch in batches[:_MEASURED_BATCHES]])
    for values in (network.projection.weight, mean):
        values.mul_(_MEAN_LENGTH / rows.norm(dim=1).mean())
    return network
