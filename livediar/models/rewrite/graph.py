"""Reading weights out of an ONNX graph, and writing a new graph with int8 matrix products."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Operand = str | Array
"""The name of a value in the graph, or a constant."""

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
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        result = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, [self._name(x) for x in operands], [result], **attributes))
        return result

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        constant = operand.astype(np.float32) if operand.dtype == np.float64 else operand
        self._constants.append(numpy_helper.from_array(constant, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def int8_linear(self, rows: str, matrix: Array, bias: Array | None = None) -> str:
        biases = () if bias is None else ("", bias)
        return self("DynamicQuantizeMatMul", rows, *quantise(matrix), *biases, domain="com.microsoft")

    def reshape(self, value: str, *shape: int) -> str:
        return self("Reshape", value, np.array(shape))

    def serialise(self, inputs: Sequence[str], outputs: Mapping[str, str]) -> bytes:
        def floats(names: Sequence[str]) -> list[onnx.ValueInfoProto]:
            return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]

        nodes = [*self._nodes, *(helper.make_node("Identity", [value], [name]) for name, value in outputs.items())]
        graph = helper.make_graph(nodes, "livediar", floats(inputs), floats(list(outputs)), self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        serialised: bytes = helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
        return serialised
