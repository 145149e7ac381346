"""What ONNX Runtime's quantiser writes in its own domain, against ONNX Runtime."""

import re

import numpy as np
import pytest

from support import graphs, peer, phasor
from support.quantized import assert_same, failure, floats, integers, microsoft_model

BYTES = [np.uint8, np.int8]
BYTE_PAIRS = [(np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)]


def weights(shape, dtype, seed=6):
    """Of seven bits, since ONNX Runtime's sums saturate on some processors."""
    return integers(shape, dtype, seed) // 2


def operand(shape, dtype, scale, zero, seed=3):
    return [integers(shape, dtype, seed), np.float32(scale), None if zero is None else dtype(zero)]


def compare(op, inputs, **arguments):
    """With all but the first input as weights, and as inputs. A level may be off at a tie."""
    for constant in (range(1, len(inputs)), ()):
        model, feeds = microsoft_model(op, inputs, constant=constant, **arguments)
        ((got,), (want,)) = phasor.run(model, feeds), peer.run(model, feeds)
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-6 * np.abs(want).max())
        else:
            assert len(np.unique(want)) > 3
            assert np.abs(got.astype(int) - want).max() <= 1
            assert np.mean(got != want) <= 0.01


@pytest.mark.parametrize("dtype", [*BYTES, np.int16, np.uint16])
@pytest.mark.parametrize(("shape", "axis"), [((), None), ((7,), 1), ((5,), -1)])
def test_quantize_and_dequantize(shape, axis, dtype):
    scale, zero = floats(shape, 0.01, 0.1), integers(shape, dtype) // 2
    compare("QuantizeLinear", [floats((3, 7, 5), -9, 9), scale, zero], axis=axis)
    compare("DequantizeLinear", [integers((3, 7, 5), dtype, 5), scale, zero], axis=axis)


@pytest.mark.parametrize(("a_type", "b_type"), BYTE_PAIRS)
@pytest.mark.parametrize(
    ("a_shape", "b_shape", "scales", "has_zero", "has_bias"),
    [
        ((2, 9, 37), (37, 21), (), True, True),
        ((9, 37), (37, 21), (21,), True, False),
        ((37,), (37, 21), (1,), False, True),
        ((2, 9, 37), (2, 37, 21), (2, 1, 21), True, False),
    ],
)
def test_products_that_give_floats(a_shape, b_shape, scales, has_zero, has_bias, a_type, b_type):
    b, scale = weights(b_shape, b_type), floats(scales, 0.01, 0.02)
    zero = weights(scales, b_type, 7) if has_zero else None
    bias = floats(21, -9, 9) if has_bias else None
    compare("DynamicQuantizeMatMul", [floats(a_shape, -2, 3), b, scale, zero, bias])
    a, a_scale, a_zero = operand(a_shape, a_type, 0.03, 11 if has_zero else None)
    compare("MatMulIntegerToFloat", [a, b, a_scale, scale, a_zero, zero, bias])


def test_a_product_with_a_scale_for_each_row():
    a, b = integers((9, 37), np.uint8), weights((37, 21), np.int8)
    compare("MatMulIntegerToFloat", [a, b, floats((9, 1), 0.1, 1), floats(21, 0.01, 0.02)])


def test_a_product_has_the_type_of_its_scales():
    a, b, half = integers((3, 8), np.uint8), weights((8, 5), np.int8), np.float16(2**-6)
    (got,) = phasor.run(*microsoft_model("MatMulIntegerToFloat", [a, b, half, half]))
    assert_same(got, (a.astype(int) @ b / 2**12).astype(np.float16))


@pytest.mark.parametrize(("a_type", "b_type"), BYTE_PAIRS)
@pytest.mark.parametrize("is_quantized", [False, True])
@pytest.mark.parametrize(
    ("scales", "c_shape", "options"),
    [
        ((), None, {}),
        ((21,), (21,), {"transB": 1}),
        ((1,), (9, 1), {"transA": 1, "alpha": 0.7}),
        ((21,), (9, 21), {"transA": 1, "transB": 1}),
    ],
)
def test_gemm(scales, c_shape, options, is_quantized, a_type, b_type):
    a = operand((37, 9) if "transA" in options else (9, 37), a_type, 0.02, 5)
    b = weights((21, 37) if "transB" in options else (37, 21), b_type)
    c = c_shape and integers(c_shape, np.int16).astype(np.int32)
    y = [np.float32(0.8), a_type(90)] if is_quantized else []
    inputs = [*a, b, floats(scales, 0.01, 0.02), weights(scales, b_type, 7), c, *y]
    compare("QGemm", inputs, **options)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("b_shape", [(4, 5, 31), (5, 1), ()])
@pytest.mark.parametrize(("op", "scale"), [("QLinearAdd", 0.0713), ("QLinearMul", 0.2371)])
def test_arithmetic(op, scale, b_shape, dtype):
    a, b = operand((4, 5, 31), dtype, 0.0317, 19), operand(b_shape, dtype, 0.0423, 7, 5)
    compare(op, [*a, *b, np.float32(scale), dtype(30)])


def test_an_omitted_zero_point_is_zero():
    def inputs(zero):
        return [*operand(40, np.int8, 0.03, zero), *operand(40, np.int8, 0.04, zero, 5), A[1]]

    (want,) = peer.run(*microsoft_model("QLinearAdd", [*inputs(0), np.int8(0)]))
    assert_same(phasor.run(*microsoft_model("QLinearAdd", inputs(None)))[0], want)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize(
    ("op", "scale", "options"),
    [
        ("QLinearSigmoid", 1 / 230, {}),
        ("QLinearLeakyRelu", 0.0291, {}),
        ("QLinearLeakyRelu", 0.0291, {"alpha": 0.3}),
        ("QLinearSoftmax", 1 / 256, {"opset": 13}),
        ("QLinearSoftmax", 1 / 256, {"opset": 13, "axis": 1}),
        ("QLinearSoftmax", 1 / 256, {"opset": 11, "axis": 2}),
        ("QLinearGlobalAveragePool", 0.0291, {}),
        ("QLinearGlobalAveragePool", 0.0291, {"channels_last": 1}),
        ("QLinearAveragePool", 0.0291, {"kernel_shape": [3, 2], "strides": [2, 1]}),
        ("QLinearAveragePool", 0.0291, {"kernel_shape": [3, 3], "auto_pad": "SAME_UPPER"}),
        ("QLinearAveragePool", 0.0291, {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
        (
            "QLinearAveragePool",
            0.0291,
            {"kernel_shape": [3, 2], "pads": [1, 0, 2, 1], "count_include_pad": 1},
        ),
        ("QLinearAveragePool", 0.0291, {"kernel_shape": [2, 3], "channels_last": 1}),
    ],
)
def test_operators_of_one_operand(op, scale, options, dtype):
    x, lowest = operand((3, 6, 7, 5), dtype, 0.0317, 70), np.iinfo(dtype).min
    zero = dtype(lowest if op in ("QLinearSigmoid", "QLinearSoftmax") else 65)
    compare(op, [*x, np.float32(scale), zero], attributes=options)


@pytest.mark.parametrize("dtype", BYTES)
def test_max_pool_with_channels_last(dtype):
    x = integers((2, 9, 8, 3), dtype)
    compare("NhwcMaxPool", [x], kernel_shape=[3, 2], strides=[2, 1], pads=[1, 0, 1, 1])


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("axis", [1, -2])
def test_concat(axis, dtype):
    same, other = operand((2, 3, 9), dtype, 0.031, 7), operand((2, 5, 9), dtype, 0.0213, 40, 5)
    compare("QLinearConcat", [*same[1:], *same, *other, *same], axis=axis)


@pytest.mark.parametrize("dtype", BYTES)
def test_where(dtype):
    a, b = operand((4, 3, 9), dtype, 0.031, 7), operand((3, 1), dtype, 0.0213, 40, 5)
    compare("QLinearWhere", [floats((4, 1, 9), -1, 1) > 0, *a, *b, np.float32(0.0291), dtype(9)])


@pytest.mark.parametrize(("x_type", "w_type"), BYTE_PAIRS)
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "options"),
    [
        ((2, 20, 3), (4, 3, 5), {"channels_last": 1, "pads": [4, 0], "strides": [2]}),
        ((1, 9, 8, 4), (6, 2, 3, 2), {"channels_last": 1, "group": 2, "dilations": [2, 1]}),
        ((1, 7, 7, 3), (3, 1, 3, 3), {"channels_last": 1, "group": 3, "auto_pad": "SAME_UPPER"}),
        ((2, 3, 20), (4, 3, 5), {}),
    ],
)
def test_convolution(x_shape, w_shape, options, x_type, w_type):
    w = [weights(w_shape, w_type), floats(w_shape[0], 0.01, 0.02), w_type(0)]
    bias = integers(w_shape[0], np.int16).astype(np.int32)
    inputs = [*operand(x_shape, x_type, 0.02, 77), *w, np.float32(0.3), x_type(60), bias]
    compare("QLinearConv", inputs, **options)


def lstm_inputs(dtype, directions, scales, optional):
    """DynamicQuantizeLSTM's inputs, and those of the LSTM that they stand for."""
    hidden, shape = 6, (directions, *scales)
    rest = [
        floats((directions, 8 * hidden), -1, 1),
        np.int32([5, 3]),
        floats((directions, 2, hidden), -1, 1),
        floats((directions, 2, hidden), -1, 1, 5),
        floats((directions, 3 * hidden), -1, 1),
    ]
    rest, x = rest if optional else [None] * 5, floats((5, 2, 7), -1, 1)
    levels, parameters, plain = [], [], []
    for seed, size in enumerate([7, hidden]):
        levels.append(weights((directions, size, 4 * hidden), dtype, seed))
        scale, zero = floats(shape, 0.004, 0.008, seed), np.full(shape, 64 * (dtype == np.uint8))
        parameters += [scale, zero.astype(dtype)]
        centred = levels[-1].swapaxes(1, 2) - zero.reshape(directions, -1, 1)
        plain.append(centred.astype(np.float32) * scale.reshape(directions, -1, 1))
    return [x, *levels, *rest, *parameters], [x, *plain, *rest]


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize(
    ("scales", "optional", "options"),
    [
        ((), False, {}),
        ((24,), True, {"direction": "bidirectional"}),
        ((), True, {"direction": "reverse", "clip": 0.9, "input_forget": 1}),
        ((24,), False, {"activations": ["HardSigmoid", "Softsign", "Tanh"]}),
    ],
)
def test_lstm(scales, optional, options, dtype):
    """Its signals stay float. ONNX Runtime rounds them to bytes, so it differs a little."""
    directions = 2 if options.get("direction") == "bidirectional" else 1
    inputs, plain = lstm_inputs(dtype, directions, scales, optional)
    options = {"hidden_size": 6, "outputs": 3, "constant": range(1, 12), **options}
    model = microsoft_model("DynamicQuantizeLSTM", inputs, **options)
    exact = peer.run(*graphs.node_model("LSTM", plain, opset=14, **options))
    for got, want, rounded in zip(phasor.run(*model), exact, peer.run(*model), strict=True):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-6, strict=True)
        np.testing.assert_allclose(got, rounded, rtol=0, atol=0.01)


A, X = operand((4, 4), np.uint8, 1, 0), floats((4, 4), -1, 1)
LSTM = lstm_inputs(np.int8, 1, (), False)[0]
THREE, ZERO = np.ones(3, np.float32), np.float32(0)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("DynamicQuantizeMatMul", [X, A[0], THREE], {}, r"'x2', as \[3\], cannot be broadcast"),
        ("DynamicQuantizeMatMul", [X, *A[:2], A[0]], {}, r"'x3', as \[4,4\], cannot be"),
        ("DynamicQuantizeMatMul", [X, *A[:2], np.int8(0)], {}, "'x3' is int8, but must be uint8"),
        ("DynamicQuantizeMatMul", [X, *A, THREE], {}, r"'x4', as \[3\]"),
        ("DynamicQuantizeMatMul", [X, A[0], np.float32(np.inf)], {}, "'x2' holds inf"),
        ("MatMulIntegerToFloat", [A[0], A[0], A[1], np.float16(1)], {}, "'x3' is float16"),
        ("QGemm", [*A, A[0], THREE, A[2]], {}, "'x4' has shape .* or 4 for the columns"),
        ("QGemm", [*A, *A, None, A[1]], {}, "both a scale and a zero point"),
        ("QGemm", [*A, *A, None, ZERO, A[2]], {}, "'x7' holds 0"),
        ("QGemm", [A[0][0], *A[1:], *A], {}, "must have two axes"),
        ("QLinearAdd", [*A, *A, THREE], {}, r"'x6' has shape \[3\], but must have one element"),
        ("QLinearMul", [*A, *A, A[1], np.int8(0)], {}, "'x7' is int8, but must be uint8"),
        ("QLinearSigmoid", [*A, ZERO], {}, "'x3' holds 0"),
        ("QLinearSigmoid", [A[0], np.int32(1), A[2], A[1]], {}, "'x1' is int32"),
        ("QLinearSoftmax", [*A, *A[1:]], {}, "'opset'"),
        ("QLinearConcat", [*A[1:], *A, A[0]], {"axis": 0}, "each piece must come with"),
        ("QLinearAveragePool", [*A, *A[1:]], {"channels_last": 2}, "'channels_last'"),
        ("DynamicQuantizeLSTM", [*LSTM[:8], THREE, *LSTM[9:]], {}, r"shape \[1\] or \[1,24\]"),
        ("DynamicQuantizeLSTM", [*LSTM[:11], np.uint8([0])], {}, "'x11' is uint8"),
    ],
)
def test_errors(op, inputs, attributes, message):
    model = microsoft_model(op, inputs, constant=range(1, 12), **attributes)
    assert re.search(message, failure(*model))
