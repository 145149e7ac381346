"""Quantised operators against NumPy in int64, and ONNX Runtime where it does not saturate."""

import itertools
import re

import numpy as np
import pytest

from support import graphs, peer, phasor
from support.quantized import assert_same, failure, floats, integers

BYTE_PAIRS = list(itertools.product([np.int8, np.uint8], repeat=2))


def compare(op, inputs, **arguments):
    model, feeds = graphs.node_model(op, inputs, **arguments)
    for got, want in zip(phasor.run(model, feeds), peer.run(model, feeds), strict=True):
        assert_same(got, want)


def saturated(values, zero):
    limits = np.iinfo(zero.dtype)
    return np.clip(np.rint(values) + zero, limits.min, limits.max).astype(zero.dtype)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((), {}),
        ((1,), {}),
        ((7,), {}),
        ((3,), {"axis": 0}),
        ((5,), {"axis": -1}),
        ((3, 3, 5), {"block_size": 3}),
        ((3, 7, 1), {"block_size": 9, "axis": 2}),
    ],
)
def test_quantize_and_dequantize(shape, options, dtype):
    scale, zero = floats(shape, 0.01, 0.1), integers(shape, dtype)
    compare("QuantizeLinear", [floats((3, 7, 5), -9, 9), scale, zero], opset=21, **options)
    compare("DequantizeLinear", [integers((3, 7, 5), dtype, 5), scale, zero], opset=21, **options)


def test_ties_round_to_even_before_the_zero_point():
    x = np.array([0.5, 1.5, 2.5, -0.5, -1.5, 1e30, -np.inf], np.float32)
    got = graphs.run_node("QuantizeLinear", [x, np.float32(1), np.int8(1)], opset=10)
    assert_same(got, np.array([1, 3, 3, 1, -1, 127, -128], np.int8))


def test_types_without_a_zero_point():
    x, scale = np.array([-300, 7, 300], np.int32), np.float32(0.5)
    assert_same(graphs.run_node("QuantizeLinear", [x, scale], opset=13), np.uint8([0, 14, 255]))
    got = graphs.run_node("QuantizeLinear", [x, scale], opset=21, output_dtype=5)
    assert_same(got, np.int16([-600, 14, 600]))
    got = graphs.run_node("DequantizeLinear", [x, scale], opset=23, output_dtype=10)
    assert_same(got, np.float16([-150, 3.5, 150]))


def test_a_half_scale_divides_in_half_precision():
    x, scale = floats(500, -3000, 3000).astype(np.float16), np.float16(0.7)
    got = graphs.run_node("QuantizeLinear", [x, scale, np.int16(0)], opset=21)
    assert_same(got, np.rint(x / scale).astype(np.int16))


@pytest.mark.parametrize("span", [(-3, 5), (1, 2), (-2, -1), (0, 0)])
def test_dynamic_quantize(span):
    compare("DynamicQuantizeLinear", [floats((9, 31), *span)], opset=11, outputs=3)


@pytest.mark.parametrize(("a_type", "b_type"), BYTE_PAIRS)
@pytest.mark.parametrize("zero_shapes", [((), ()), ((9,), (21,)), ((2, 9, 1), (1, 21))])
def test_matrix_products(zero_shapes, a_type, b_type, isa):
    a, b = integers((2, 9, 37), a_type), integers((37, 21), b_type, 6)
    a_zero, b_zero = integers(zero_shapes[0], a_type, 7), integers(zero_shapes[1], b_type, 8)
    a_scale, b_scale = (floats(shape, 0.01, 0.02) for shape in zero_shapes)
    rows = (9, 1) if a_zero.ndim == 1 else a_zero.shape
    sums = (a.astype(np.int64) - a_zero.reshape(rows)) @ (b.astype(np.int64) - b_zero)
    options = {"opset": 10, "options": {"isa": isa}}
    got = graphs.run_node("MatMulInteger", [a, b, a_zero, b_zero], constant=(1, 3), **options)
    assert_same(got, sums.astype(np.int32))

    y_scale, y_zero = np.float32(0.4), a_type(5)
    inputs = [a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero]
    want = saturated(sums.astype(np.float32) * (a_scale.reshape(rows) * b_scale / y_scale), y_zero)
    assert_same(graphs.run_node("QLinearMatMul", inputs, **options), want)


def test_extreme_bytes_do_not_saturate(isa):
    a, b = np.full((3, 1000), 255, np.uint8), np.full((1000, 40), -128, np.int8)
    inputs = [a, b, None, np.int8(127)]
    got = graphs.run_node("MatMulInteger", inputs, opset=10, options={"isa": isa})
    assert_same(got, np.full((3, 40), -255 * 255 * 1000, np.int32))


@pytest.mark.parametrize(("x_type", "w_type"), BYTE_PAIRS)
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "options"),
    [
        ((2, 3, 20), (4, 3, 5), {"pads": [3, 1], "strides": [2]}),
        ((1, 4, 9, 8), (6, 2, 3, 2), {"group": 2, "dilations": [2, 1], "pads": [1, 0, 2, 1]}),
        ((1, 3, 7, 7), (3, 1, 3, 3), {"group": 3, "auto_pad": "SAME_LOWER", "strides": [2, 3]}),
        ((2, 2, 4, 5, 3), (3, 2, 2, 3, 1), {"auto_pad": "SAME_UPPER"}),
        ((1, 5, 1, 30), (2, 5, 1, 1), {}),
    ],
)
def test_convolutions(x_shape, w_shape, options, x_type, w_type):
    x, w, filters = integers(x_shape, x_type), integers(w_shape, w_type, 6), w_shape[0]
    x_zero, w_zero = x_type(77), integers(filters, w_type, 7)
    # These sums are below 2 ** 24, so a convolution of floats is exact.
    shifted = [x - np.float32(x_zero), (w.T - w_zero.astype(np.float32)).T.copy()]
    (sums,) = peer.run(*graphs.node_model("Conv", shifted, opset=11, **options))
    got = graphs.run_node("ConvInteger", [x, w, x_zero, w_zero], opset=10, **options)
    assert_same(got, sums.astype(np.int32))

    x_scale, w_scale, y_scale = np.float32(0.02), floats(filters, 0.01, 0.02), np.float32(0.2)
    bias, y_zero = integers(filters, np.int16).astype(np.int32), x_type(9)
    inputs = [x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, bias]
    scaled = (np.moveaxis(sums, 1, -1) + bias.astype(np.float32)) * (x_scale * w_scale / y_scale)
    got = graphs.run_node("QLinearConv", inputs, opset=10, constant=range(1, 9), **options)
    assert_same(got, np.moveaxis(saturated(scaled, y_zero), -1, 1))


X, BYTES = np.zeros((2, 6), np.float32), np.zeros((2, 2, 2), np.uint8)
ONES, OPERAND = X + 1, [BYTES, np.float32(1), np.uint8(0)]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("QuantizeLinear", [X, ONES[0, :5]], {}, r"scale has shape \[5\].*axis 1 of \[2,6\]"),
        ("QuantizeLinear", [X, ONES[0]], {"axis": 2}, "axis"),
        ("QuantizeLinear", [X, ONES], {"block_size": 4}, r"need \[2,2\]"),
        ("QuantizeLinear", [X, ONES], {"block_size": 2**63 - 1}, r"need \[2,1\]"),
        ("QuantizeLinear", [X, ONES], {"block_size": -1}, "'block_size' is -1"),
        ("QuantizeLinear", [X, ONES[0, 0], np.int8(0)], {"output_dtype": 2}, "uint8.*int8"),
        ("QuantizeLinear", [X, ONES[0, 0]], {"output_dtype": 26}, "int2"),
        ("QuantizeLinear", [X, X[0, 0]], {}, "'x1' holds 0, but must be finite and not zero"),
        ("QuantizeLinear", [X, ONES[0], BYTES[0, 0]], {}, r"zero point has shape \[2\].*\[6\]"),
        ("QuantizeLinear", [X, np.uint8(1)], {}, "'x1' is uint8"),
        ("DequantizeLinear", [BYTES, np.float32([1, np.nan])], {}, "'x1' holds -?nan"),
        ("DequantizeLinear", [BYTES, np.float16(np.inf)], {}, "'x1' holds inf"),
        ("QLinearMatMul", [*OPERAND, *OPERAND, X[0, 0], np.uint8(0)], {}, "'x6' holds 0"),
        ("QLinearConv", [*OPERAND, BYTES, ONES[0], *OPERAND[2:], *OPERAND[1:]], {}, "'x4' has"),
        ("DequantizeLinear", [BYTES, X[0, 0], np.int8(0)], {}, "int8, but must be uint8"),
        ("MatMulInteger", [BYTES, BYTES, np.zeros(3, np.uint8)], {}, "cannot be broadcast"),
        ("ConvInteger", [BYTES, BYTES, BYTES[0, 0]], {}, "must have one element"),
        ("ConvInteger", [BYTES, BYTES, None, BYTES], {}, "or 2 for the filters"),
    ],
)
def test_errors(op, inputs, attributes, message):
    model = graphs.node_model(op, inputs, opset=21, constant=range(1, 9), **attributes)
    assert re.search(message, failure(*model))


def test_scales_of_any_sign_follow_the_formula():
    """ONNX Runtime's 4-bit quantiser writes negative scales, and zero for a block of zeros."""
    scale = np.float32([-0.5, 0, 2])
    compare("DequantizeLinear", [integers((4, 3), np.int8), scale], opset=21, constant=[1])
    compare("QuantizeLinear", [floats(9, -9, 9), scale[0], np.int8(3)], opset=21, constant=[1])
