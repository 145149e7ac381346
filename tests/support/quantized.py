"""Operands and models for the tests of quantised operators."""

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser
from onnxruntime import quantization

from support import graphs, phasor


def integers(shape, dtype, seed=3):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, True)


def floats(shape, low, high, seed=4):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(np.float32)


def assert_same(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


def microsoft_model(op, inputs, attributes=None, **arguments):
    """As graphs.node_model, with `attributes` for those whose names it takes for itself."""
    model, feeds = graphs.node_model(op, inputs, domain="com.microsoft", opset=1, **arguments)
    for name, value in (attributes or {}).items():
        model.graph.node[0].attribute.append(helper.make_attribute(name, value))
    model.opset_import.append(helper.make_opsetid("", 21))
    return model, feeds


def model_of(graph, **weights):
    """From "(INPUTS) => (OUTPUTS) {NODES}"."""
    imports = '["" : 21, "com.microsoft" : 1]'
    model = parser.parse_model(f"<ir_version: 10, opset_import: {imports}> g {graph}")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(x), k) for k, x in weights.items()
    )
    for node in model.graph.node:
        node.name = node.output[0]
    return model


class Examples(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def to_static(model, inputs, folder, form, **options):
    """With weights of seven bits, since ONNX Runtime's sums saturate on some processors."""
    path = folder / "static.onnx"
    examples = Examples({"x": x} for x in inputs)
    quantization.quantize_static(model, path, examples, form, reduce_range=True, **options)
    return onnx.load(path)


def to_dynamic(model, folder):
    """With unsigned weights, whose sums do not saturate in ONNX Runtime."""
    path = folder / "dynamic.onnx"
    quantization.quantize_dynamic(model, path, weight_type=quantization.QuantType.QUInt8)
    return onnx.load(path)


def to_four_bits(model, **options):
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(model, block_size=32, **options)
    quantizer.process()
    return quantizer.model.model


def failure(model, feeds):
    """The message of a one-node model that must fail, which has to name the node."""
    model.graph.node[0].name = "culprit"
    try:
        phasor.run(model, feeds)
    except phasor.Error as error:
        assert "'culprit'" in str(error)
        return str(error)
    raise AssertionError("the model ran")
