"""Writes a trained network as an ONNX graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from casehard._support.errors import optional_module
from casehard._support.files import atomic_path
from casehard._support.types import PathLike
from casehard._support.version import __version__
from casehard.learn.bpnn import BPNNRegressor


class Graph:
    """From "inputs", which is (rows, columns) in float32."""

    def __init__(self, columns: int) -> None:
        self.onnx = optional_module("onnx", "onnx")
        self.columns = columns
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Operands are names or constants. Returns the result's name."""
        names = [
            operand if isinstance(operand, str) else self._constant(operand) for operand in operands
        ]
        self.nodes.append(
            self.onnx.helper.make_node(operator, names, [f"step{len(self.nodes)}"], **attributes)
        )
        return f"step{len(self.nodes) - 1}"

    def _constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(
            self.onnx.numpy_helper.from_array(array, f"constant{len(self.constants)}")
        )
        return f"constant{len(self.constants) - 1}"

    def add_network(self, network: BPNNRegressor, values: str) -> str:
        count = network.sizes_[0]
        values = self.add(
            "Div", self.add("Sub", values, network.centres_[:count]), network.scales_[:count]
        )
        for weights, biases, tansig in network.layers():
            values = self.add("Gemm", values, weights, biases, transB=1)
            values = self.add("Tanh", values) if tansig else values
        return self.add(
            "Add", self.add("Mul", values, network.scales_[count:]), network.centres_[count:]
        )

    def write(
        self, path: PathLike, outputs: Mapping[str, tuple[str, int]], metadata: Mapping[str, str]
    ) -> None:
        """`outputs` maps each name to a result and its number of columns."""
        helper, real = self.onnx.helper, self.onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            [
                *self.nodes,
                *(
                    helper.make_node("Identity", [source], [name])
                    for name, (source, _) in outputs.items()
                ),
            ],
            "casehard",
            [helper.make_tensor_value_info("inputs", real, ["rows", self.columns])],
            [
                helper.make_tensor_value_info(name, real, ["rows", width])
                for name, (_, width) in outputs.items()
            ],
            self.constants,
        )
        # Old enough for the runtimes that plant software has.
        model = helper.make_model(
            graph,
            ir_version=7,
            opset_imports=[helper.make_opsetid("", 13)],
            producer_name="casehard",
            producer_version=__version__,
        )
        helper.set_model_props(model, dict(metadata))
        self.onnx.checker.check_model(model)
        with atomic_path(path) as partial:
            partial.write_bytes(model.SerializeToString())


def write_onnx(network: BPNNRegressor, path: PathLike) -> None:
    """With its scaling: from "inputs" (rows, inputs) to "outputs" (rows, outputs), in float32."""
    graph = Graph(network.sizes_[0])
    graph.write(path, {"outputs": (graph.add_network(network, "inputs"), network.sizes_[-1])}, {})
