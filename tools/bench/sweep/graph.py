"""A graph of a few nodes, with random inputs and weights."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

Attribute = int | str | list[int]
OUTPUTS = {"DynamicQuantizeLinear": 3, "TopK": 2}


class Graph:
    """Each method returns the name of a new value. The last one is the output."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.feeds: dict[str, NDArray[Any]] = {}
        self.constants: list[onnx.TensorProto] = []
        self.peak_tolerance = 1e-5

    def noise(self, shape: tuple[int, ...], dtype: str, scale: float = 1) -> NDArray[Any]:
        if np.dtype(dtype).kind == "f":
            return (scale * self.random.standard_normal(shape)).astype(dtype)
        # ONNX Runtime's products of bytes saturate on some processors, unless weights are small.
        low, high = (-64, 64) if dtype == "int8" else (0, 256)
        return self.random.integers(low, high, shape).astype(dtype)

    def feed(self, array: NDArray[Any]) -> str:
        self.feeds[name := f"x{len(self.feeds)}"] = array
        return name

    def input(self, *shape: int, dtype: str = "float32") -> str:
        return self.feed(self.noise(shape, dtype))

    def constant(self, value: ArrayLike, dtype: str = "int64") -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def weights(self, *shape: int, dtype: str = "float32") -> str:
        return self.constant(self.noise(shape, dtype, shape[-1] ** -0.5), dtype)

    def scalar(self, value: float) -> str:
        return self.constant(value, "float32")

    def node(self, op: str, *inputs: str, **attributes: Attribute) -> str:
        """Further outputs have the first one's name, with primes."""
        name = f"y{len(self.nodes)}"
        outputs = [name + "'" * i for i in range(OUTPUTS.get(op, 1))]
        self.nodes.append(node := helper.make_node(op, inputs, outputs))
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        return name

    def model(self) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.feeds.items()
        ]
        output = helper.make_empty_tensor_value_info(self.nodes[-1].output[0])
        graph = helper.make_graph(self.nodes, "layer", inputs, [output], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
