"""The segmentation model in three parts: filters that see each sample once, a window's features, and int8 LSTMs."""

from pathlib import Path

import numpy as np

from livediar.models.graph import Array, Builder, Original, quantise

_FILTER_SHAPE = (80, 1, 251)
_FEATURE_LIMITS = -0.08, 4.0
_SATURATING = 20.0


def rewrite_filters(path: Path) -> bytes:
    """Raw `samples` to `extremes` [pools, 2, 80]: the highest and lowest output of each filter in each pool.

    The original scales the window first and pools magnitudes. The filters are linear, so the two extremes
    of the unscaled output are enough to get the same result for any later window.
    """
    build = Builder()
    filtered = build("Conv", build.reshape("samples", 1, 1, -1), Original(path).constant(_FILTER_SHAPE), strides=[10])
    pools = build.reshape(build("Transpose", filtered, perm=[0, 2, 1]), -1, 3, 80)
    extremes = build("Concat", build("ReduceMax", pools, axes=[1]), build("ReduceMin", pools, axes=[1]), axis=1)
    return build.serialise(["samples"], {"extremes": extremes})


def rewrite_features(path: Path) -> bytes:
    """A window's `extremes` and its samples' `mean` and `deviation` to `features` [outputs, 1, channels]."""
    original, build = Original(path), Builder()
    (gain, bias), *norms = original.weights("InstanceNormalization")
    sums = original.constant(_FILTER_SHAPE).sum((1, 2))
    # The next normalisation is blind to a common factor but for its epsilon, so the scale has to stay.
    scale = build("Div", gain, "deviation")
    offset = build("Mul", build("Sub", bias, build("Mul", "mean", scale)), sums)
    highest, lowest = (build("Gather", "extremes", np.array(side), axis=1) for side in range(2))
    shift = build("Div", offset, scale)
    peaks = build("Mul", build("Max", build("Add", highest, shift), build("Sub", build("Neg", shift), lowest)), scale)
    value = build.reshape(build("Transpose", peaks), 1, 80, 1, -1)
    value = build("LeakyRelu", build("InstanceNormalization", value, *norms[0]))
    for (kernel, kernel_bias), norm in zip(original.weights("Conv"), norms[1:], strict=True):
        # As a 2-D convolution it gets the runtime's blocked layout, which is twice as fast.
        value = build(
            "MaxPool", build("Conv", value, kernel[:, :, None], kernel_bias), kernel_shape=[1, 3], strides=[1, 3]
        )
        value = build("LeakyRelu", build("InstanceNormalization", value, *norm))
    value = build("Transpose", build.reshape(value, 1, 60, -1), perm=[2, 0, 1])
    return build.serialise(["extremes", "mean", "deviation"], {"features": value})


def rewrite_classifier(path: Path) -> bytes:
    """`features` [outputs, windows, channels] to the original's `logits` [windows, outputs, 7].

    The runtime rounds an LSTM's inputs and state to their range over the whole batch. Two constant channels at the
    limits keep that range fixed, so that no window's result depends on the others'.
    """
    original, build = Original(path), Builder()
    value = build("Clip", "features", *_FEATURE_LIMITS)
    for limit in _FEATURE_LIMITS:
        value = build("Pad", value, [0, 0, 0, 0, 0, 1], limit)
    for index, layer in enumerate(original.weights("LSTM")):
        value = _int8_lstm(build, value, *_with_constant_units(layer, directions=2 if index else 1))
        value = build.reshape(build("Transpose", value, perm=[0, 2, 1, 3]), 0, 0, -1)
    value = build("Transpose", value, perm=[1, 0, 2])
    for index, ((matrix,), (added,)) in enumerate(
        zip(original.weights("MatMul"), original.weights("Add"), strict=True)
    ):
        value, matrix = (build("LeakyRelu", value), matrix) if index else (value, _widened(matrix.T, 2).T)
        value = build("Add", build("MatMul", value, matrix), added)
    return build.serialise(["features"], {"logits": build("LogSoftmax", value, axis=-1)})


def _widened(array: Array, groups: int) -> Array:
    """With two zeros after each of the equal groups that its last axis consists of."""
    grouped = array.reshape(*array.shape[:-1], groups, -1)
    return np.pad(grouped, [(0, 0)] * array.ndim + [(0, 2)]).reshape(*array.shape[:-1], -1)


def _with_constant_units(layer: list[Array], directions: int) -> tuple[Array, Array, Array]:
    """As [direction, input, gate]. `directions` is how many the input has."""
    forward, recurrent, bias = layer
    forward, recurrent = (_widened(m.mT, 4) for m in (_widened(forward, directions), _widened(recurrent, 1)))
    bias = _widened(bias, 8)
    # Open input, output and forget gates, and cells that start far out on either side and stay there.
    bias.reshape(2, 8, -1)[:, :3, -2:] = _SATURATING
    return forward, recurrent, bias


def _int8_lstm(build: Builder, value: str, forward: Array, recurrent: Array, bias: Array) -> str:
    (w, w_scale), (r, r_scale), size = quantise(forward), quantise(recurrent), recurrent.shape[1]
    shape = build("Concat", [2], build("Shape", value, start=1, end=2), [size], axis=0)
    hidden = np.r_[np.zeros(size - 2), -1, 1]
    states, cells = (build("Expand", start, shape) for start in (hidden, hidden * _SATURATING))
    zero = np.zeros(w_scale.shape, np.int8)
    return build(
        "DynamicQuantizeLSTM",
        *(value, w, r, bias, "", states, cells, ""),
        *(w_scale, zero, r_scale, zero),
        domain="com.microsoft",
        direction="bidirectional",
        hidden_size=size,
    )
