"""The built-in network: a causal CNN that turns filterbank frames into voice rows and speech activity."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

DELAY_FRAMES = 4
"""Row i of the output describes frame i - 4, so each decision has heard 160 ms of what follows."""
VOICE_SIZE = 192
LEVEL_HOPS = 100
"""A frame's loudness is given relative to this much of the past, so the input's gain cancels."""
BAND_FLOOR = 1e-4
"""Bands this far below the frame's mean power all look alike, whatever emptied them."""
LEVEL_FLOOR = 1e-4
SILENT_POWER = 1e-3
LOG_SCALE = 0.4

Stage = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Shape:
    """One layer's geometry. Pairs are (time, frequency); a layer with `bands` 0 has no frequency axis."""

    inputs: int
    outputs: int
    kernel: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    dilation: int = 1
    bands: int = 0
    skip: int | None = None
    """The time tap that is added to the output, oldest first."""

    @property
    def history(self) -> int:
        """Past input steps that the layer carries from one call to the next."""
        return (self.kernel[0] - 1) * self.dilation + 1 - self.stride[0]


WIDTH = 256
SPECTRAL = (
    Shape(2, 32, (4, 5), (2, 2), bands=80),
    Shape(32, 32, (3, 3), (2, 1), bands=40),
    Shape(32, 48, (3, 3), (1, 2), bands=40),
    Shape(48, 48, (3, 3), bands=20, skip=1),
    Shape(48, 64, (1, 3), (1, 2), bands=20),
    Shape(64, 64, (3, 3), bands=10, skip=2),
)
TEMPORAL = (
    Shape(640, WIDTH),
    Shape(WIDTH, WIDTH, (3, 1), skip=1),
    Shape(WIDTH, WIDTH, (3, 1), dilation=2, skip=2),
    Shape(WIDTH, WIDTH, (3, 1), dilation=3, skip=2),
)
# Telling speech from music takes a longer memory than is good for a voice row, so the branches part here.
ACTIVITY = (
    Shape(WIDTH, 96),
    Shape(96, 96, (3, 1), dilation=1, skip=2),
    Shape(96, 96, (3, 1), dilation=4, skip=2),
    Shape(96, 96, (3, 1), dilation=10, skip=2),
)
VOICE = (Shape(WIDTH, 768),)


class Layer(nn.Module):
    """A causal convolution with batch normalisation, on [batch, channel, time, band] or [batch, time, channel]."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        fan_in = shape.inputs * shape.kernel[0] * shape.kernel[1]
        self.weight = nn.Parameter(torch.randn(shape.outputs, fan_in) / fan_in**0.5)
        self.norm = nn.BatchNorm2d(shape.outputs) if shape.bands else nn.BatchNorm1d(shape.outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self._over_bands(x) if self.shape.bands else self._over_time(x)

    def _over_bands(self, x: Tensor) -> Tensor:
        shape = self.shape
        past = functional.pad(x, (0, 0, shape.history, 0)) if shape.history else x
        kernel = self.weight.view(shape.outputs, *shape.kernel, shape.inputs).permute(0, 3, 1, 2)
        y = torch.relu_(self.norm(functional.conv2d(past, kernel, None, shape.stride, (0, shape.kernel[1] // 2))))
        return y if shape.skip is None else y + past[:, :, shape.skip : shape.skip + x.shape[2]]

    def _over_time(self, x: Tensor) -> Tensor:
        shape, (batch, frames, _) = self.shape, x.shape
        taps = [x]
        if shape.history:
            past = functional.pad(x, (0, 0, shape.history, 0))
            taps = [past[:, lag : lag + frames] for lag in range(0, shape.history + 1, shape.dilation)]
            x = torch.cat(taps, dim=2)
        y = torch.relu(self.norm(functional.linear(x.flatten(0, 1), self.weight))).view(batch, frames, -1)
        return y if shape.skip is None else y + taps[shape.skip]


class Frames(NamedTuple):
    features: Tensor
    """[batch, frame, feature]"""
    weights: Tensor
    """[batch, frame, 1]: how much each frame counts towards a voice vector."""
    activity: Tensor
    """[batch, frame, 3]: logits of nobody, one speaker, two or more."""


def normalise(fbank: Tensor) -> Tensor:
    """[batch, hop, band] log-mel to [batch, 2, hop, band]: spectral shape, and loudness against the recent past."""
    power = fbank.exp() + SILENT_POWER
    level = power.mean(2, keepdim=True)
    recent = functional.avg_pool1d(functional.pad(level.mT, (LEVEL_HOPS - 1, 0)), LEVEL_HOPS, 1).mT
    spectrum = (power / level + BAND_FLOOR).log()
    loudness = (level / recent + LEVEL_FLOOR).log()
    return (torch.stack([spectrum, loudness.expand_as(spectrum)], dim=3) * LOG_SCALE).permute(0, 3, 1, 2)


def _bands_as_channels(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(2)


def through(stages: Iterable[Stage], x: Tensor) -> Tensor:
    for stage in stages:
        x = stage(x)
    return x


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(*map(Layer, SPECTRAL))
        self.temporal = nn.Sequential(*map(Layer, TEMPORAL))
        self.activity = nn.Sequential(*map(Layer, ACTIVITY))
        self.voice = nn.Sequential(*map(Layer, VOICE))
        self.classes = nn.Linear(ACTIVITY[-1].outputs, 3)
        self.attention = nn.Linear(VOICE[-1].outputs, 1)
        self.projection = nn.Linear(VOICE[-1].outputs, VOICE_SIZE, bias=False)
        self.centring = nn.BatchNorm1d(VOICE_SIZE, affine=False)

    def forward(self, fbank: Tensor) -> Frames:
        """Run whole sequences [batch, 4 * frames, band] from a silent past."""
        return self.branches(through(self.trunk(), fbank))

    def trunk(self) -> list[Stage]:
        """The stages that both outputs share, in order."""
        return [normalise, *self.spectral, _bands_as_channels, *self.temporal]

    def branches(self, shared: Tensor) -> Frames:
        features = self.voice(shared)
        return Frames(features, self.attention(features).sigmoid(), self.classes(self.activity(shared)).float())

    def pool(self, frames: Frames, spans: Tensor) -> Tensor:
        """Weighted mean features [batch, span, feature] of the frames marked in spans [batch, span, frame]."""
        weights = spans * frames.weights.float().mT
        return (weights / (weights.sum(2, keepdim=True) + 1e-6)).to(frames.features.dtype) @ frames.features

    def embed(self, pooled: Tensor) -> Tensor:
        """Unit voice vectors from pooled features [count, feature]."""
        return functional.normalize(self.centring(self.projection(pooled).float()))

    def rows(self, frames: Frames) -> Tensor:
        """Voice rows [batch, frame, size]. Pooling is linear, so their sum points the way that `embed` does."""
        centred: Tensor = self.centring(self.projection(frames.features).flatten(0, 1))
        return centred.view(*frames.features.shape[:2], -1) * frames.weights
