"""Builds a convolutional network that stays in 8 bits from layer to layer.

Each layer is also worked out in floats on some examples, which show the range that its result needs.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from livediar.models.graph import LARGEST_WEIGHT, Array, Builder, Operand, quantise

HEADROOM = 1.2
"""Over the largest values that the examples give, but for one in 100,000."""
SCANT_HEADROOM = 2.2
"""Where each example gives only one row."""
DAMPING = 1.0
"""How far the examples are distrusted about which inputs move together."""
_RUNTIME = "com.microsoft"
_LAST_CHANNELS: dict[str, Any] = {"domain": _RUNTIME, "channels_last": 1}


class Grid(NamedTuple):
    """An 8-bit value stands for `scale` times its distance from `zero`."""

    scale: Array
    zero: Array

    @classmethod
    def between(cls, low: float, high: float) -> "Grid":
        """What lies outside is cut off, so from zero on rectifying takes no operation."""
        scale = max(high - low, 1e-6) / 255
        return cls(np.array(scale, np.float32), np.array(round(-low / scale), np.uint8))

    @classmethod
    def around(cls, examples: Sequence[Array], headroom: float = HEADROOM) -> "Grid":
        low, high = np.quantile(np.concatenate([example.ravel() for example in examples]), [1e-5, 1 - 1e-5]).tolist()
        return cls.between(headroom * min(low, 0), headroom * max(high, 0))


class Planes(NamedTuple):
    """A value [1, time, band, channel] of the graph, and what it is for each example, [time, band, channel]."""

    name: str
    examples: Sequence[Array]
    grid: Grid

    @property
    def operands(self) -> tuple[str, Array, Array]:
        return self.name, *self.grid

    @property
    def rows(self) -> Array:
        """[row, channel], of all the examples."""
        return np.concatenate(self.examples).reshape(-1, self.examples[0].shape[2])


class Convolution(NamedTuple):
    kernel: Array
    """[output, input, time, band]"""
    bias: Array
    strides: tuple[int, int] = (1, 1)
    pads: tuple[int, int] = (0, 0)
    dilation: int = 1
    """In time."""

    @property
    def matrix(self) -> Array:
        """[tap, output]"""
        return self.kernel.reshape(len(self.kernel), -1).T

    def taps(self, x: Array) -> Array:
        """[time, band, tap]: the inputs of each result."""
        (time, band), (length, height) = self.pads, self.kernel.shape[2:]
        padded = np.pad(x, ((time, time), (band, band), (0, 0)))
        patches = sliding_window_view(padded, ((length - 1) * self.dilation + 1, height), (0, 1))
        patches = patches[:: self.strides[0], :: self.strides[1], :, :: self.dilation]
        return patches.reshape(*patches.shape[:2], -1)

    def __call__(self, x: Array) -> Array:
        result: Array = np.tensordot(self.taps(x), self.matrix, 1) + self.bias
        return result

    @property
    def geometry(self) -> dict[str, Any]:
        return {"strides": self.strides, "pads": self.pads * 2, "dilations": (self.dilation, 1)}

    def in_floats(self, build: Builder, x: str, kernel: Operand, bias: Operand) -> str:
        """For an input that needs more than 8 bits."""
        y = build("Conv", build("Transpose", x, perm=[0, 3, 1, 2]), kernel, bias, **self.geometry)
        return build("Transpose", y, perm=[0, 2, 3, 1])

    def divided(self, sizes: Array) -> "Convolution":
        return self._replace(kernel=self.kernel / sizes[:, None, None, None], bias=self.bias / sizes)


class IntegerLayers:
    """Where a layer takes a `grid`, None leaves it to the examples."""

    def __init__(self, build: Builder) -> None:
        self._build = build

    def rounded(self, x: str, examples: Sequence[Array]) -> Planes:
        """From floats."""
        grid = Grid.around(examples)
        return Planes(self._build("QuantizeLinear", x, *grid), examples, grid)

    def convolve(
        self, x: Planes, layer: Convolution, *, is_rectified: bool, grid: Grid | None = None, name: str = ""
    ) -> Planes:
        """With a `name`, its constants can be found again."""
        examples = [layer(example).clip(0 if is_rectified else -np.inf) for example in x.examples]
        grid, stored = grid or Grid.around(examples), partial(self._build.part, name)
        rows = np.concatenate([_some_rows(layer.taps(example)) for example in x.examples])
        weights, scales = _rounded(layer.matrix, rows)
        # The bias makes up for what rounding the weights adds on average.
        bias = layer.bias + rows.mean(0) @ (layer.matrix - weights * scales)
        operands = (
            *(x.name, stored("input_scale", x.grid.scale), x.grid.zero),
            *(stored("weight", weights.T.reshape(layer.kernel.shape)), stored("scales", scales)),
            *(np.zeros(len(scales), np.int8), *grid),
            stored("bias", np.round(bias / (x.grid.scale * scales)).astype(np.int32)),
        )
        return Planes(self._build("QLinearConv", *operands, **_LAST_CHANNELS, **layer.geometry), examples, grid)

    def rectified_sum(self, some: Planes, other: Planes) -> Planes:
        examples = [(a + b).clip(0) for a, b in zip(some.examples, other.examples, strict=True)]
        return self._apply("QLinearAdd", [some, other], examples, Grid.around(examples))

    def product(self, some: Planes, other: Planes, grid: Grid) -> Planes:
        examples = [a * b for a, b in zip(some.examples, other.examples, strict=True)]
        return self._apply("QLinearMul", [some, other], examples, grid)

    def sigmoid(self, x: Planes, layer: Convolution, gains: Array) -> Planes:
        """Of a 1 by 1 layer's result, times a gain for each channel. That takes floats, so it suits a single row."""
        examples = [gains * (1 + np.tanh(layer(example) / 2)) / 2 for example in x.examples]
        build, grid, (name, scale, zero) = self._build, Grid.around(examples, SCANT_HEADROOM), x.operands
        weights, scales = quantise(layer.kernel[:, :, 0, 0].T)
        y = build("MatMulIntegerToFloat", name, weights, scale, scales, zero, "", layer.bias, domain=_RUNTIME)
        return Planes(build("QuantizeLinear", build("Mul", build("Sigmoid", y), gains), *grid), examples, grid)

    def mean(self, x: Planes) -> Planes:
        """Over time and bands."""
        examples = [example.mean((0, 1), keepdims=True) for example in x.examples]
        grid = Grid.around(examples, SCANT_HEADROOM)
        return Planes(self._build("QLinearGlobalAveragePool", *x.operands, *grid, **_LAST_CHANNELS), examples, grid)

    def at_least(self, x: Planes, lowest: Array) -> Planes:
        """`lowest` is for each channel."""
        _, scale, zero = x.operands
        rounded = (np.round(lowest / scale) + zero).clip(0, 255).astype(np.uint8)
        examples = [np.maximum(example, scale * (rounded.astype(np.float32) - zero)) for example in x.examples]
        return Planes(self._build("Max", x.name, rounded), examples, x.grid)

    def joined(self, some: Planes, other: Planes) -> Planes:
        """The channels of both, which must have one grid."""
        examples = [np.concatenate(both, axis=2) for both in zip(some.examples, other.examples, strict=True)]
        return Planes(self._build("Concat", some.name, other.name, axis=3), examples, some.grid)

    def _apply(self, operator: str, inputs: Sequence[Planes], examples: Sequence[Array], grid: Grid) -> Planes:
        operands = (operand for x in inputs for operand in x.operands)
        return Planes(self._build(operator, *operands, *grid, domain=_RUNTIME), examples, grid)


def _some_rows(taps: Array) -> Array:
    """Neighbouring bands are alike, so a few will do and save memory."""
    return taps.reshape(-1, taps.shape[2])[:: 7 if taps.shape[1] > 1 else 1].copy()


def _rounded(matrix: Array, rows: Array) -> tuple[Array, Array]:
    """As `quantise`, but each input's rounding error is made up for by later inputs that move with it in `rows`."""
    (_, scales), centred = quantise(matrix), rows - rows.mean(0)
    covariance = centred.T @ centred
    covariance[np.diag_indices_from(covariance)] += DAMPING * covariance.diagonal().mean() + 1e-9
    factor = np.linalg.cholesky(covariance[::-1, ::-1])[::-1, ::-1]
    feedback, wanted = (factor / factor.diagonal()).T.copy(), matrix / scales
    errors = np.zeros_like(wanted)
    for tap, row in enumerate(wanted):
        errors[tap] = row - np.rint(row + feedback[tap, :tap] @ errors[:tap]).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
    return np.rint(wanted - errors).astype(np.int8), scales
