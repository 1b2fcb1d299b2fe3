"""CAM++ for one short window: time-major, int8, and with one context vector in place of one per frame."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from livediar.audio import Floats
from livediar.models.graph import Array, Builder, Original
from livediar.models.rewrite.campplus_head import Layers, head

BLOCKS = ((12, 1), (24, 2), (16, 2))
"""Layers and dilation of each densely connected block."""
NORM_EPSILON = 1e-5


def rewrite(path: Path, windows: Sequence[Floats]) -> bytes:
    """`x` [1, frames, 80] to `embedding` [1, 192]. Matches the original up to 200 frames, its pooling width.

    `windows` are examples of `x`, which set the ranges of 8-bit values.
    """
    original, build = Original(path), Builder()
    convolutions = original.weights("Conv")
    norms = iter(original.weights("BatchNormalization"))

    def shaped(*shapes: tuple[int, ...]) -> Layers:
        return (layer for layer in convolutions if layer[0].shape in shapes)

    rows = build("Conv", head(build, convolutions, windows), *next(shaped((128, 320, 5))), strides=[2], pads=[2, 2])
    rows = build("Transpose", build.reshape(build("Relu", rows), 128, -1))
    bottlenecks = shaped(*((128, width, 1) for width in range(128, 1024, 32)))
    taps, squeezes, excites = shaped((32, 128, 3)), shaped((64, 128, 1)), shaped((32, 64, 1))
    transits = shaped((256, 512, 1), (512, 1024, 1))
    for layers, dilation in BLOCKS:
        neighbours = _neighbours(build, rows, dilation)
        for _ in range(layers):
            hidden = build("Relu", _normalised_linear(build, rows, next(norms), next(bottlenecks)))
            local = _across_time(build, hidden, neighbours, dilation, next(taps)[0])
            mask = _context_mask(build, hidden, next(squeezes), next(excites))
            rows = build("Concat", rows, build("Mul", local, mask), axis=1)
        rows = _normalised_linear(build, rows, next(norms), next(transits))
    scale, shift = _affine(next(norms))
    dense = next(shaped((192, 1024, 1)))[0][:, :, 0].T * scale
    return build.serialise(["x"], {"embedding": build("Gemm", _statistics(build, build("Relu", rows)), dense, shift)})


def _affine(norm: list[Array]) -> tuple[Array, Array]:
    gain, bias, mean, variance = norm
    scale = gain / np.sqrt(variance + NORM_EPSILON)
    return scale, bias - mean * scale


def _normalised_linear(build: Builder, rows: str, norm: list[Array], layer: list[Array]) -> str:
    normalised = build("BatchNormalization", rows, *norm, epsilon=NORM_EPSILON)
    return build.int8_linear(build("Relu", normalised), layer[0][:, :, 0].T, *layer[1:])


def _neighbours(build: Builder, rows: str, dilation: int) -> str:
    """For each frame, its three taps' places in the padded sequence."""
    count = build("Gather", build("Shape", rows), np.array(0))
    return build("Add", build.reshape(build("Range", np.array(0), count, np.array(1)), -1, 1), np.arange(3) * dilation)


def _across_time(build: Builder, rows: str, neighbours: str, dilation: int, kernel: Array) -> str:
    padding = np.zeros((dilation, 128), np.float32)
    stacked = build.reshape(build("Gather", build("Concat", padding, rows, padding, axis=0), neighbours), -1, 384)
    return build.int8_linear(stacked, kernel.transpose(2, 1, 0).reshape(384, 32))


def _context_mask(build: Builder, rows: str, squeeze: list[Array], excite: list[Array]) -> str:
    # The original adds the window's mean to each 2 s segment's mean, which is the same mean again here.
    context = build("Gemm", build("ReduceMean", rows, axes=[0]), 2 * squeeze[0][:, :, 0].T, squeeze[1])
    return build("Sigmoid", build("Gemm", build("Relu", context), excite[0][:, :, 0].T, excite[1]))


def _statistics(build: Builder, rows: str) -> str:
    mean = build("ReduceMean", rows, axes=[0])
    count = build("Cast", build("Gather", build("Shape", rows), np.array(0)), to=1)
    squares = build("ReduceSumSquare", build("Sub", rows, mean), axes=[0])
    return build("Concat", mean, build("Sqrt", build("Div", squares, build("Sub", count, np.array(1.0)))), axis=1)
