"""CAM++'s convolutions over time and bands, in 8 bits throughout."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

from livediar.audio import Floats
from livediar.models.graph import Array, Builder, quantise

HEADROOM = 1.2
"""Over the largest values that the sample windows give, but for one in 100,000."""

Layers = Iterator[list[Array]]


class Planes(NamedTuple):
    """A value [1, time, band, channel]. As an 8-bit one, it is `scale` times its distance from `zero`."""

    name: str
    scale: Array = np.array(1, np.float32)
    zero: Array = np.array(0, np.uint8)


class _Exact:
    """The same layers in floats, built only to measure how large each result gets."""

    def __init__(self) -> None:
        self.build, self.results = Builder(), list[str]()

    def convolve(self, x: Planes, kernel: Array, bias: Array, is_rectified: bool, **geometry: list[int]) -> Planes:
        return self._result(_convolved(self.build, x.name, kernel, bias, geometry), is_rectified)

    def add(self, some: Planes, other: Planes) -> Planes:
        return self._result(self.build("Add", some.name, other.name), True)

    def _result(self, value: str, is_rectified: bool) -> Planes:
        self.results.append(self.build("Relu", value) if is_rectified else value)
        return Planes(self.results[-1])


class _Quantised:
    """A range that begins at zero cuts off what is negative, so rectifying takes no operation."""

    def __init__(self, build: Builder, samples: Iterator[Array]) -> None:
        """`samples` holds what each layer gives in floats, in their order."""
        self._build, self._samples, self._means = build, samples, dict[str, Array]()

    def convolve(self, x: Planes, kernel: Array, bias: Array, is_rectified: bool, **geometry: list[int]) -> Planes:
        y = self._next_result()
        if x.name not in self._means:
            # The features need more than 8 bits.
            self._build("QuantizeLinear", _convolved(self._build, x.name, kernel, bias, geometry), *y[1:], name=y.name)
            return y
        weights, scales = quantise(kernel.reshape(len(kernel), -1).T)
        weights = weights.T.reshape(kernel.shape)
        # The bias makes up for what rounding the weights adds on average.
        bias = bias + (kernel.sum((2, 3)) - weights.sum((2, 3)) * scales[:, None]) @ self._means[x.name]
        added = np.round(bias / (x.scale * scales)).astype(np.int32)
        operands = *x, weights, scales, np.zeros(len(kernel), np.int8), *y[1:], added
        self._build("QLinearConv", *operands, name=y.name, domain="com.microsoft", channels_last=1, **geometry)
        return y

    def add(self, some: Planes, other: Planes) -> Planes:
        y = self._next_result()
        self._build("QLinearAdd", *some, *other, *y[1:], name=y.name, domain="com.microsoft")
        return y

    def _next_result(self) -> Planes:
        sample, name = next(self._samples), f"planes{len(self._means)}"
        self._means[name] = sample.mean((0, 1, 2))
        low, high = HEADROOM * np.quantile(sample, [1e-5, 1 - 1e-5])
        scale = (high - low) / 255
        return Planes(name, np.array(scale, np.float32), np.array(round(-low / scale), np.uint8))


def head(build: Builder, convolutions: Sequence[list[Array]], windows: Sequence[Floats]) -> str:
    """`x` [1, rows, 80] to [1, 320, rows]. `windows` are examples of `x`."""
    exact = _Exact()
    _layers(exact, exact.build("Unsqueeze", "x", [3]), convolutions)
    graph = exact.build.serialise(["x"], {f"{result}.out": result for result in exact.results})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    # Neighbouring rows are alike, so a few will do and save memory.
    results = zip(*([y[:, ::3].copy() for y in session.run(None, {"x": x})] for x in windows), strict=True)
    samples = (np.concatenate(result, axis=1) for result in results)
    planes = build("DequantizeLinear", *_layers(_Quantised(build, samples), build("Unsqueeze", "x", [3]), convolutions))
    return build.reshape(build("Transpose", planes, perm=[0, 3, 2, 1]), 1, 320, -1)


def _layers(maker: _Exact | _Quantised, features: str, convolutions: Sequence[list[Array]]) -> Planes:
    """Residual blocks, which halve the 80 bands three times."""
    squares, shortcuts = (
        iter([layer for layer in convolutions if layer[0].shape[2:] == shape]) for shape in ((3, 3), (1, 1))
    )

    def convolve(value: Planes, layers: Layers, stride: int, is_rectified: bool) -> Planes:
        kernel, bias = next(layers)
        pads = [kernel.shape[2] // 2] * 4
        return maker.convolve(value, kernel.swapaxes(2, 3), bias, is_rectified, strides=[1, stride], pads=pads)

    x = convolve(Planes(features), squares, 1, True)
    for stride in (2, 1, 2, 1):
        skip = x if stride == 1 else convolve(x, shortcuts, stride, False)
        x = maker.add(convolve(convolve(x, squares, stride, True), squares, 1, False), skip)
    return convolve(x, squares, 2, True)


def _convolved(build: Builder, x: str, kernel: Array, bias: Array, geometry: dict[str, Any]) -> str:
    y = build("Conv", build("Transpose", x, perm=[0, 3, 1, 2]), kernel, bias, **geometry)
    return build("Transpose", y, perm=[0, 2, 3, 1])
