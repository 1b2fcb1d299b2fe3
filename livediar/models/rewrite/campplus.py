"""CAM++ for one short window: in 8 bits throughout, and with one context vector in place of one per frame."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livediar.audio import Floats
from livediar.models.graph import Array, Builder, Original
from livediar.models.integers import Convolution, Grid, IntegerLayers, Planes

BLOCKS = ((12, 1), (24, 2), (16, 2))
"""Layers and dilation of each densely connected block."""
NORM_EPSILON = 1e-5
DEVIATIONS = 10
"""How far from its mean a channel of a block may lie."""

_UNIT = Grid.between(-1, 1)


def rewrite(path: Path, windows: Sequence[Floats]) -> bytes:
    """`x` [1, frames, 80] to `embedding` [1, 192]. Matches the original up to 200 frames, its pooling width.

    `windows` are examples of `x`, which set the ranges of 8-bit values.
    """
    original, build = Original(path), Builder()
    *norms, last_norm = original.weights("BatchNormalization")
    layers = _Layers(build, original.weights("Conv"))
    x = layers.blocks(layers.head(build("Unsqueeze", "x", [3]), windows), iter(norms))
    rows = build.reshape(build("DequantizeLinear", *x.operands), -1, 512)
    scale, shift = _affine(last_norm)
    dense = layers.next((192, 1024, 1)).kernel[:, :, 0, 0].T * scale
    return build.serialise(["x"], {"embedding": build("Gemm", _statistics(build, rows), dense, shift)})


class _Stored(NamedTuple):
    """A block's channels differ a hundredfold in size. As (value - centre) / reach they can share one grid."""

    centre: Array
    reach: Array

    @classmethod
    def fitting(cls, norm: list[Array], centred: int) -> "_Stored":
        """Only the first channels come straight from a convolution, whose bias can centre them."""
        *_, mean, variance = norm
        centre = mean * (np.arange(len(mean)) < centred)
        return cls(centre, np.abs(mean - centre) + DEVIATIONS * np.sqrt(variance + NORM_EPSILON))

    def from_layer(self, layer: Convolution) -> Convolution:
        """The block's first layer, changed to give its channels in this form."""
        first = slice(len(layer.bias))
        return layer._replace(bias=layer.bias - self.centre[first]).divided(self.reach[first])


class _Layers:
    def __init__(self, build: Builder, convolutions: list[list[Array]]) -> None:
        self._build, self._make, self._unused = build, IntegerLayers(build), convolutions

    def next(self, shape: tuple[int, ...]) -> Convolution:
        """The original's first unused convolution with a kernel of this shape."""
        kernel, *bias = self._unused.pop([layer[0].shape for layer in self._unused].index(shape))
        kernel = kernel[..., None] if kernel.ndim == 3 else kernel.swapaxes(2, 3)
        return Convolution(kernel, bias[0] if bias else np.zeros(len(kernel), np.float32))

    def head(self, features: str, windows: Sequence[Floats]) -> Planes:
        """Residual blocks, which halve the 80 bands three times. The features themselves need more than 8 bits."""

        def convolve(x: Planes, size: int, stride: int, is_rectified: bool) -> Planes:
            layer = self.next((32, 32, size, size))
            layer = layer._replace(strides=(1, stride), pads=(size // 2, size // 2))
            return self._make.convolve(x, layer, is_rectified=is_rectified)

        first = self.next((32, 1, 3, 3))._replace(pads=(1, 1))
        examples = [first(window[0, :, :, None]).clip(0) for window in windows]
        x = self._make.rounded(first.in_floats(self._build, features, first.kernel, first.bias), examples)
        for stride in (2, 1, 2, 1):
            skip = x if stride == 1 else convolve(x, 1, stride, False)
            x = self._make.rectified_sum(convolve(convolve(x, 3, stride, True), 3, 1, False), skip)
        return convolve(x, 3, 2, True)

    def blocks(self, x: Planes, norms: Iterator[list[Array]]) -> Planes:
        kernel, bias, *_ = self.next((128, 320, 5))
        entry = Convolution(kernel.reshape(128, 32, 10, 5).swapaxes(2, 3), bias, strides=(2, 1), pads=(2, 0))
        for index, (count, dilation) in enumerate(BLOCKS):
            *own_norms, exit_norm = (next(norms) for _ in range(count + 1))
            stored = _Stored.fitting(exit_norm, centred=len(entry.bias))
            x = self._make.convolve(x, stored.from_layer(entry), is_rectified=False, grid=_UNIT)
            if not index:
                x = self._make.at_least(x, -stored.centre[:128] / stored.reach[:128])
            for norm in own_norms:
                x = self._make.joined(x, self._dense_layer(x, norm, stored, dilation))
            x, entry = self._normalised(x, exit_norm, stored, len(stored.reach) // 2)
        return self._make.convolve(x, entry, is_rectified=True)

    def _dense_layer(self, x: Planes, norm: list[Array], stored: _Stored, dilation: int) -> Planes:
        make = self._make
        hidden = make.convolve(*self._normalised(x, norm, stored, 128), is_rectified=True)
        taps = self.next((32, 128, 3))._replace(pads=(dilation, 0), dilation=dilation)
        squeeze, excite = self.next((64, 128, 1)), self.next((32, 64, 1))
        # Channels that the mask nearly shuts are large, and would set the grid. So their size goes into the mask.
        sizes = np.sqrt(np.square(np.concatenate([taps(example) for example in hidden.examples])).mean((0, 1)))
        local = make.convolve(hidden, taps.divided(sizes), is_rectified=False)
        # The original adds the window's mean to each 2 s segment's mean, which is the same mean again here.
        context = make.convolve(make.mean(hidden), squeeze._replace(kernel=2 * squeeze.kernel), is_rectified=True)
        mask = make.sigmoid(context, excite, gains=sizes / stored.reach[len(norm[0]) :][:32])
        return make.product(local, mask, _UNIT)

    def _normalised(self, x: Planes, norm: list[Array], stored: _Stored, outputs: int) -> tuple[Planes, Convolution]:
        """Normalising and rectifying is a lower limit for each channel, and a scale that the next layer can take in."""
        (scale, shift), width = _affine(norm), len(norm[0])
        scale, shift = scale * stored.reach[:width], shift + scale * stored.centre[:width]
        lowest, (kernel, bias, *_) = -shift / scale, self.next((outputs, width, 1))
        limited = self._make.at_least(x, lowest)
        # The limit is rounded to the grid, and the bias makes up for that on average.
        shift -= scale * (limited.rows - np.maximum(x.rows, lowest)).mean(0)
        return limited, Convolution(kernel * scale[:, None, None], bias + kernel[:, :, 0, 0] @ shift)


def _affine(norm: list[Array]) -> tuple[Array, Array]:
    gain, bias, mean, variance = norm
    scale = gain / np.sqrt(variance + NORM_EPSILON)
    return scale, bias - mean * scale


def _statistics(build: Builder, rows: str) -> str:
    mean = build("ReduceMean", rows, axes=[0])
    count = build("Cast", build("Gather", build("Shape", rows), np.array(0)), to=1)
    squares = build("ReduceSumSquare", build("Sub", rows, mean), axes=[0])
    return build("Concat", mean, build("Sqrt", build("Div", squares, build("Sub", count, np.array(1.0)))), axis=1)
