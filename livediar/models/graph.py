"""Reading weights out of an ONNX graph, and writing a new graph node by node."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Operand = str | Array | float | Sequence[int]
"""The name of a value in the graph, or a constant: an array, a float, or a list of integers."""
Shapes = Mapping[str, Sequence[int | str] | None]

# Seven bits, since eight can saturate the 16-bit sums of x86 processors without VNNI.
LARGEST_WEIGHT = 63


class Original:
    """A model's layers, found by operator and order: node names differ between exports."""

    def __init__(self, path: Path) -> None:
        self._graph = onnx.load(path).graph
        self._constants = {tensor.name: tensor for tensor in self._graph.initializer}
        for node in self._graph.node:
            if node.op_type == "Constant":
                self._constants[node.output[0]] = node.attribute[0].t
            elif node.op_type == "Identity" and node.input[0] in self._constants:
                self._constants[node.output[0]] = self._constants[node.input[0]]

    def weights(self, operator: str) -> list[list[Array]]:
        """The constant inputs of each node of that kind."""
        return [
            [numpy_helper.to_array(self._constants[name]) for name in node.input if name in self._constants]
            for node in self._graph.node
            if node.op_type == operator
        ]

    def constant(self, shape: tuple[int, ...]) -> Array:
        """The only constant of that shape."""
        (tensor,) = (tensor for tensor in self._constants.values() if tuple(tensor.dims) == shape)
        return numpy_helper.to_array(tensor)


def quantise(matrix: Array) -> tuple[Array, Array]:
    """[..., inputs, outputs] as int8, with one scale for each output."""
    scale = np.maximum(np.abs(matrix).max(-2), 1e-12) / LARGEST_WEIGHT
    return np.round(matrix / scale[..., None, :]).astype(np.int8), scale.astype(np.float32)


class Builder:
    """Collects nodes; each call returns the name of its result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator}{len(self.nodes)}"
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: Array | float | Sequence[int], name: str = "") -> str:
        array = np.asarray(float(value) if isinstance(value, int) else value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, name or f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def part(self, layer: str, part: str, value: Array) -> str:
        """A constant that can be found again, if its layer has a name."""
        return self.constant(value, layer and f"{layer}.{part}")

    def int8_linear(self, rows: str, matrix: Array, bias: Array, *, name: str) -> str:
        weights, scales = quantise(matrix)
        operands = self.part(name, "weight", weights), self.part(name, "scales", scales)
        return self("DynamicQuantizeMatMul", rows, *operands, "", self.part(name, "bias", bias), domain="com.microsoft")

    def reshape(self, value: str, *shape: int) -> str:
        return self("Reshape", value, np.array(shape))

    def model(self, inputs: Shapes, outputs: Shapes) -> onnx.ModelProto:
        ports = (
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in shapes.items()]
            for shapes in (inputs, outputs)
        )
        graph = helper.make_graph(self.nodes, "livediar", next(ports), next(ports), self._constants)
        domains = sorted({node.domain for node in self.nodes})
        opsets = [helper.make_opsetid(domain, 1 if domain else 17) for domain in domains]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="livediar")

    def serialise(self, inputs: Sequence[str], outputs: Mapping[str, str]) -> bytes:
        """A model without stated shapes, whose outputs are these values under these names."""
        for name, value in outputs.items():
            self("Identity", value, name=name)
        serialised: bytes = self.model(dict.fromkeys(inputs), dict.fromkeys(outputs)).SerializeToString()
        return serialised
