"""The network as a streaming ONNX graph, and back.

The graph is written node by node: a traced one has several times as many nodes, and at 12 frames a call they
would cost more than the arithmetic.
"""

from collections.abc import Container
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from livediar.audio import Floats
from livediar.audio.decode import read_audio
from livediar.audio.features import BANDS, ROWS_PER_FRAME
from livediar.errors import LivediarError
from livediar.models.graph import Builder
from livediar.models.integers import Convolution, IntegerLayers
from livediar.sample import CONVERSATION
from livediar.training import network as design
from livediar.training.acoustics import make_rooms
from livediar.training.corpus import unit_power
from livediar.training.filterbank import features_of
from livediar.training.network import DELAY_FRAMES, VOICE_SIZE, Layer, Network
from livediar.training.noises import LENGTH, make_noises

_END = np.iinfo(np.int64).max
_LEAST_FOR_INT8 = 100_000
"""Multiplications in one step of a layer. With fewer, rounding saves next to no time."""
_TOLERANCE = 0.02
"""Of an output's largest value. Weights are stored as float16."""
ROUNDED_TOLERANCE = 0.2


class _Graph(Builder):
    def __init__(self, unrounded: Container[str]) -> None:
        super().__init__()
        self._unrounded = unrounded
        self.pasts: dict[str, int] = {}
        self.futures: list[str] = []

    def affine(self, name: str, weight: Tensor, bias: Tensor) -> tuple[str, str]:
        """Weights at half size. ONNX Runtime widens them once, when it loads the model."""
        stored = self.constant(weight.half().numpy(), f"{name}.weight")
        return self("Cast", stored, to=TensorProto.FLOAT), self.constant(bias.numpy(), f"{name}.bias")

    def with_past(self, x: str, shape: list[int], axis: int) -> str:
        """Put the end of the last call's x, of this shape, in front of x, and keep the new end for the next call."""
        past = f"past{len(self.pasts)}"
        self.pasts[past] = int(np.prod(shape))
        joined = self("Concat", self("Reshape", past, shape), x, axis=axis)
        self.futures.append(self("Reshape", self("Slice", joined, [-shape[axis]], [_END], [axis]), [1, -1]))
        return joined

    def tap(self, joined: str, shape: design.Shape, index: int, axis: int) -> str:
        start = index * shape.dilation
        return self("Slice", joined, [start], [start - shape.history or _END], [axis])

    def normalise(self, fbank: str) -> str:
        """To [1, hop, band, 2]."""
        power = self("Add", self("Exp", fbank), design.SILENT_POWER)
        level = self("ReduceMean", power, axes=[2])
        levels = self.with_past(self.reshape(level, 1, 1, -1), [1, 1, design.LEVEL_HOPS - 1], 2)
        recent = self.reshape(self("AveragePool", levels, kernel_shape=[design.LEVEL_HOPS]), 1, -1, 1)
        spectrum = self("Log", self("Add", self("Div", power, level), design.BAND_FLOOR))
        loudness = self("Log", self("Add", self("Div", level, recent), design.LEVEL_FLOOR))
        planes = self("Concat", spectrum, self("Expand", loudness, [1, 1, BANDS]), axis=0)
        both = self("Transpose", self("Unsqueeze", planes, [0]), perm=[0, 2, 3, 1])
        return self("Mul", both, design.LOG_SCALE)

    def over_bands(self, x: str, layers: nn.Sequential) -> str:
        example = design.normalise(_example_features()[None])
        for index, layer in enumerate(layers):
            assert isinstance(layer, Layer)
            x, example = self._convolve(x, f"spectral.{index}", layer, example), layer(example)
        return x

    def over_time(self, x: str, name: str, layers: nn.Sequential) -> str:
        for index, layer in enumerate(layers):
            assert isinstance(layer, Layer)
            x = self._over_time(x, f"{name}.{index}", layer)
        return x

    def _convolve(self, x: str, name: str, layer: Layer, example: Tensor) -> str:
        shape, (weight, bias) = layer.shape, _folded(layer.weight, layer.norm)
        if shape.history:
            x = self.with_past(x, [1, shape.history, shape.bands, shape.inputs], 1)
        kernel = weight.view(shape.outputs, *shape.kernel, shape.inputs).permute(0, 3, 1, 2)
        convolution = Convolution(kernel.numpy(), bias.numpy(), shape.stride, (0, shape.kernel[1] // 2))
        if f"{name}.weight" in self._unrounded or weight.numel() * shape.bands / shape.stride[1] < _LEAST_FOR_INT8:
            y = self("Relu", convolution.in_floats(self, x, *self.affine(name, kernel, bias)))
        else:
            make = IntegerLayers(self)
            planes = make.rounded(x, [example[0].permute(1, 2, 0).numpy()])
            y = self("DequantizeLinear", *make.convolve(planes, convolution, is_rectified=True, name=name).operands)
        return y if shape.skip is None else self("Add", y, self.tap(x, shape, shape.skip, 1))

    def _over_time(self, x: str, name: str, layer: Layer) -> str:
        shape, taps = layer.shape, [x]
        if shape.history:
            joined = self.with_past(x, [shape.history, shape.inputs], 0)
            taps = [*(self.tap(joined, shape, index, 0) for index in range(shape.kernel[0] - 1)), x]
            x = self("Concat", *taps, axis=1)
        y = self("Relu", self.linear(x, name, *_folded(layer.weight, layer.norm)))
        return y if shape.skip is None else self("Add", y, taps[shape.skip])

    def linear(self, x: str, name: str, weight: Tensor, bias: Tensor) -> str:
        if f"{name}.weight" in self._unrounded or weight.numel() < _LEAST_FOR_INT8:
            return self("Gemm", x, *self.affine(name, weight, bias), transB=1)
        return self.int8_linear(x, weight.numpy().T, bias.numpy(), name=name)


@cache
def _example_features() -> Tensor:
    """Speech, noise and both, whose results set the range of each 8-bit value."""
    rng, speech = np.random.default_rng(0), unit_power(read_audio(CONVERSATION))[: 8 * LENGTH]
    noise = np.concatenate(make_noises([], make_rooms({}, 2, rng), 8, rng))
    return features_of(np.concatenate([speech[: 4 * LENGTH], noise, (speech + noise / 4)[4 * LENGTH :]]))


def _folded(weight: Tensor, norm: nn.BatchNorm1d | nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """The weight and bias of a linear map followed by its batch normalisation."""
    assert norm.running_var is not None and norm.running_mean is not None
    scale = (norm.weight if norm.affine else 1) * (norm.running_var + norm.eps).rsqrt()
    return weight * scale[:, None], (norm.bias if norm.affine else 0) - norm.running_mean * scale


@torch.no_grad()
def to_onnx(network: Network, unrounded: Container[str] = ()) -> onnx.ModelProto:
    """The large layers run in 8 bits, which is faster, but for the weights that `unrounded` names."""
    graph = _Graph(unrounded)
    rows = graph.reshape(graph.over_bands(graph.normalise("fbank"), network.spectral), -1, design.TEMPORAL[0].inputs)
    shared = graph.over_time(rows, "temporal", network.temporal)
    features = graph.over_time(shared, "voice", network.voice)
    weights = graph("Sigmoid", graph.linear(features, "attention", network.attention.weight, network.attention.bias))
    voice = graph.linear(features, "projection", *_folded(network.projection.weight, network.centring))
    graph("Unsqueeze", graph("Mul", voice, weights), [0], name="voice")
    context = graph.over_time(shared, "activity", network.activity)
    logits = graph.linear(context, "classes", network.classes.weight.detach(), network.classes.bias.detach())
    graph("Unsqueeze", graph("LogSoftmax", logits), [0], name="activity")
    graph("Concat", *graph.futures, axis=1, name="next_state")
    sizes = list(graph.pasts.values())
    graph.nodes.insert(0, helper.make_node("Split", ["state", graph.constant(sizes)], list(graph.pasts), axis=1))
    model = graph.model(
        {"fbank": [1, "hops", BANDS], "state": [1, sum(sizes)]},
        {"voice": [1, "frames", VOICE_SIZE], "activity": [1, "frames", 3], "next_state": [1, sum(sizes)]},
    )
    helper.set_model_props(model, {"delay_frames": str(DELAY_FRAMES)})
    return model


@torch.no_grad()
def from_onnx(model: onnx.ModelProto) -> Network:
    """An exported network, ready to be trained further. Its normalisations are folded in and must stay in eval mode."""
    stored = {tensor.name: numpy_helper.to_array(tensor).astype(np.float32) for tensor in model.graph.initializer}
    network = Network().eval()
    try:
        for name, module in network.named_modules():
            if not isinstance(module, Layer | nn.Linear):
                continue
            weight, bias = (torch.from_numpy(stored[f"{name}.{part}"]) for part in ("weight", "bias"))
            scales = torch.from_numpy(stored.get(f"{name}.scales", np.ones(0)))
            if f"{name}.input_scale" in stored:
                weight = weight * scales[:, None, None, None]
                bias = bias * scales * float(stored[f"{name}.input_scale"])
            elif len(scales):
                weight = (weight * scales).T
            module.weight.copy_(weight.movedim(1, -1).flatten(1))
            if isinstance(module, Layer):
                module.norm.bias.copy_(bias)
            elif module is network.projection:
                network.centring.get_buffer("running_mean").copy_(-bias)
            else:
                module.bias.copy_(bias)
    except (KeyError, RuntimeError) as error:
        raise LivediarError("this model was not made by `livediar train`") from error
    return network


def read_model(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load_from_string(path.read_bytes())
        onnx.checker.check_model(model)
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise LivediarError(f"{path} is not an ONNX model, or is damaged") from error
    return model


def open_session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def run_streaming(session: onnxruntime.InferenceSession, fbank: Floats, frames_per_call: int) -> tuple[Floats, Floats]:
    """Voice rows and activity for [hop, band] features."""
    state = np.zeros(session.get_inputs()[1].shape, np.float32)
    hops, voices, activities = frames_per_call * ROWS_PER_FRAME, [], []
    for start in range(0, len(fbank), hops):
        voice, activity, state = session.run(None, {"fbank": fbank[None, start : start + hops], "state": state})
        voices.append(voice[0])
        activities.append(activity[0])
    return np.concatenate(voices), np.concatenate(activities)


@torch.no_grad()
def check_export(model: onnx.ModelProto, network: Network, fbank: Tensor, tolerance: float = _TOLERANCE) -> None:
    """Raise unless the graph, fed in pieces of several sizes, gives what the network gives for the whole."""
    onnx.checker.check_model(model)
    frames = network(fbank[None])
    expected = network.rows(frames)[0].numpy(), frames.activity[0].log_softmax(1).numpy()
    session = open_session(model)
    for frames_per_call in (1, 12, len(fbank)):
        for found, wanted in zip(run_streaming(session, fbank.numpy(), frames_per_call), expected, strict=True):
            error = np.abs(found - wanted).max() / np.abs(wanted).max()
            if not error < tolerance:
                raise LivediarError(f"the exported model differs from the trained one by {error:.1%}")


def checked_onnx(network: Network, fbank: Tensor, unrounded: Container[str] = ()) -> onnx.ModelProto:
    """The graph's design is checked closely before rounding, and roughly after."""
    check_export(to_onnx(network, network.state_dict()), network, fbank)
    check_export(model := to_onnx(network, unrounded), network, fbank, ROUNDED_TOLERANCE)
    return model
