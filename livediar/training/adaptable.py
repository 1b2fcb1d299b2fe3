"""A trained speaker model, opened so that its last layers can learn while the rest stays frozen."""

from abc import ABC, abstractmethod
from copy import deepcopy
from math import prod
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from livediar.audio import RATE, Samples
from livediar.audio.features import BANDS
from livediar.errors import LivediarError
from livediar.training.conversations import Conversations
from livediar.training.export import checked_onnx, from_onnx, open_session, read_model
from livediar.training.filterbank import features_of
from livediar.training.network import DELAY_FRAMES, Network, through

_REHEARSALS = 30
"""Batches of simulated conversation on which a changed model must still agree with its base."""
_LOYALTY = 10.0


class Adaptable(nn.Module, ABC):
    """Calling one maps prepared windows to unit voice vectors."""

    total_parameters: int
    learning_rate: float

    @property
    def trainable_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters() if parameter.requires_grad)

    @property
    def utilisation(self) -> float:
        """The percentage of parameters that is reused unchanged."""
        return 100 * (1 - self.trainable_parameters / self.total_parameters)

    @abstractmethod
    def prepare(self, fbank: Tensor) -> Tensor:
        """Do, once, the work on one window [hop, band] that training cannot change."""

    @abstractmethod
    def drift(self, conversations: Conversations, step: int) -> Tensor:
        """How far the model has moved from its base. Penalising this keeps it fit for strangers' voices."""

    def export(self, speech: Samples) -> onnx.ModelProto:
        """The ONNX model, checked against torch on two seconds of this speech."""
        return self._checked_export(features_of(np.resize(speech, 2 * RATE)))

    @abstractmethod
    def _checked_export(self, fbank: Tensor) -> onnx.ModelProto: ...


class StreamingModel(Adaptable):
    learning_rate = 3e-4

    def __init__(self, network: Network, layers: int) -> None:
        super().__init__()
        path = [*network.spectral, *network.temporal, *network.voice, network.projection]
        if layers > len(path):
            raise LivediarError(f"the model has {len(path)} layers, so {layers} cannot be trained")
        self._network = network.requires_grad_(False).eval()
        self._base = deepcopy(network)
        for layer in path[-layers:]:
            layer.get_parameter("weight").requires_grad_()
        trunk = network.trunk()
        frozen = trunk.index(path[-layers]) if path[-layers] in trunk else len(trunk)
        self._frozen, self._learning = trunk[:frozen], trunk[frozen:]
        self._rehearsals: dict[int, tuple[Tensor, Tensor, Tensor]] = {}
        self.total_parameters = sum(parameter.numel() for parameter in network.parameters())

    def prepare(self, fbank: Tensor) -> Tensor:
        return through(self._frozen, fbank[None].to(self._network.projection.weight.device))[0]

    def forward(self, windows: Tensor) -> Tensor:
        frames = self._network.branches(through(self._learning, windows))
        inside = torch.arange(frames.weights.shape[1], device=windows.device) >= DELAY_FRAMES
        return self._network.embed(self._network.pool(frames, inside)[:, 0])

    def drift(self, conversations: Conversations, step: int) -> Tensor:
        # Changed speeds make strangers of the new people, and the activity branch must keep hearing noise as noise.
        number = step % _REHEARSALS
        if number not in self._rehearsals:
            fbank = conversations.batch(number).fbank.to(self._network.projection.weight.device)
            before = self._base(fbank)
            self._rehearsals[number] = through(self._frozen, fbank), self._base.rows(before), before.activity.softmax(2)
        prepared, rows, activity = self._rehearsals[number]
        now = self._network.branches(through(self._learning, prepared))
        voice_drift = (self._network.rows(now) - rows).square().mean() / rows.square().mean()
        return _LOYALTY * (voice_drift + (now.activity.softmax(2) - activity).square().sum(2).mean())

    def _checked_export(self, fbank: Tensor) -> onnx.ModelProto:
        network = deepcopy(self._network).cpu()
        # What a few epochs teach is finer than 8 bits.
        taught = {name for name, weight in network.named_parameters() if weight.requires_grad}
        return checked_onnx(network, fbank, unrounded=taught)


class WindowedModel(Adaptable):
    """A model such as CAM++, which exists only as ONNX: all of it is frozen, and a new last layer follows it."""

    learning_rate = 1e-3

    def __init__(self, model: onnx.ModelProto, layers: int) -> None:
        super().__init__()
        if layers != 1:
            raise LivediarError("a windowed model such as CAM++ can only be given a new last layer: use --layers 1")
        self._model, self._session = model, open_session(model)
        size = len(self.prepare(torch.zeros(100, BANDS)))
        self._change = nn.Parameter(torch.zeros(size, size))
        self.total_parameters = sum(prod(tensor.dims) for tensor in model.graph.initializer) + size * size

    def prepare(self, fbank: Tensor) -> Tensor:
        (embedding,) = self._session.run(["embedding"], _windowed_input(fbank))
        return torch.from_numpy(embedding[0])

    def forward(self, embeddings: Tensor) -> Tensor:
        return functional.normalize(embeddings + embeddings @ self._change)

    def drift(self, conversations: Conversations, step: int) -> Tensor:
        return 0.05 * self._change.square().sum()

    @torch.no_grad()
    def _checked_export(self, fbank: Tensor) -> onnx.ModelProto:
        model = deepcopy(self._model)
        inner = f"embedding_{len(model.graph.node)}"  # Unique even if the base is itself a transferred model.
        for node in model.graph.node:
            for names in (node.input, node.output):
                names[:] = [inner if name == "embedding" else name for name in names]
        matrix = np.eye(len(self._change), dtype=np.float32) + self._change.cpu().numpy()
        model.graph.initializer.append(numpy_helper.from_array(matrix, f"{inner}_matrix"))
        model.graph.node.append(helper.make_node("MatMul", [inner, f"{inner}_matrix"], ["embedding"]))
        (found,) = open_session(model).run(["embedding"], _windowed_input(fbank))
        wanted = self(self.prepare(fbank)[None].to(self._change.device)).cpu()
        if not functional.cosine_similarity(torch.from_numpy(found), wanted) > 0.999:
            raise LivediarError("the exported model differs from the trained one")
        return model


def _windowed_input(fbank: Tensor) -> dict[str, np.ndarray]:
    return {"x": (fbank - fbank.mean(0))[None].numpy()}


def open_adaptable(path: Path, layers: int) -> Adaptable:
    model = read_model(path)
    names = {value.name for value in (*model.graph.input, *model.graph.output)}
    if names >= {"fbank", "state", "voice"}:
        return StreamingModel(from_onnx(model), layers)
    if names >= {"x", "embedding"}:
        return WindowedModel(model, layers)
    raise LivediarError(f"{path} is not a speaker model: it maps neither `fbank` to `voice` nor `x` to `embedding`")
