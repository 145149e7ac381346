"""Small models that ONNX Runtime's quantiser wrote, judged by their distance from the float one."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from support import peer, phasor
from support.quantized import floats, integers, model_of, to_four_bits, to_static


def weights(**shapes):
    return {name: floats(s, -0.3, 0.3, seed) for seed, (name, s) in enumerate(shapes.items())}


def tagger():
    graph = """(float[1, 4, T] x) => (float[1, 5] y) {
        a = Conv<pads=[2, 0]>(x, w1, b1)  h = LeakyRelu(a)
        c = Conv(h, w2)  gate = Sigmoid(c)  m = Mul(h, gate)  r = Add(m, a)
        j = Concat<axis=1>(r, h)  p = AveragePool<kernel_shape=[2], strides=[2]>(j)
        g = GlobalAveragePool(p)  f = Flatten(g)
        s = Gemm<transB=1>(f, w3, b3)  y = Softmax(s) }"""
    return model_of(graph, **weights(w1=(16, 4, 3), b1=16, w2=(16, 16, 1), w3=(5, 32), b3=5))


def denoiser():
    graph = """(float[T, 1, 20] x) => (float[T, 1, 1, 20] y) {
        a = MatMul(x, w1)  b = Add(a, b1)  c = Relu(b)
        h = LSTM<hidden_size=8>(c, w, r)  y = MatMul(h, w2) }"""
    return model_of(graph, **weights(w1=(20, 24), b1=24, w=(1, 32, 24), r=(1, 32, 8), w2=(8, 20)))


def decoder():
    graph = """(int64[1, T] x) => (float[1, T, 50] y) {
        e = Gather(table, x)  a = MatMul(e, w1)  h = Tanh(a)  y = MatMul(h, w2) }"""
    return model_of(graph, **weights(table=(256, 64), w1=(64, 72), w2=(72, 50)))


def assert_as_close_as_peer(model, quantized, operators, inputs):
    assert set(operators.split()) <= {node.op_type for node in quantized.graph.node}
    session, ours, theirs = phasor.Session(quantized), 0, 0
    for x in inputs:
        (exact,) = peer.run(model, {"x": x})
        ours += np.sum((session.run([x])[0] - exact) ** 2)
        theirs += np.sum((peer.run(quantized, {"x": x})[0] - exact) ** 2)
    # Equal arithmetic still rounds a tie either way.
    assert 0 < ours <= 1.01 * theirs


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("dtype", [QuantType.QInt8, QuantType.QUInt8])
def test_dynamic(dtype, per_channel, tmp_path):
    path = tmp_path / "model.onnx"
    quantization.quantize_dynamic(denoiser(), path, weight_type=dtype, per_channel=per_channel)
    inputs = [floats((length, 1, 20), -1, 1, length) for length in range(20, 30)]
    assert_as_close_as_peer(
        denoiser(), onnx.load(path), "DynamicQuantizeLSTM MatMulInteger", inputs
    )


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("dtype", [QuantType.QInt8, QuantType.QUInt8])
def test_static(dtype, per_channel, tmp_path):
    inputs = [floats((1, 4, length), -1, 1, length) * length / 20 for length in range(10, 30)]
    options = {"activation_type": dtype, "per_channel": per_channel}
    quantized = to_static(tagger(), inputs, tmp_path, QuantFormat.QOperator, **options)
    operators = """QGemm QLinearAdd QLinearAveragePool QLinearConcat QLinearConv QLinearMul
        QLinearGlobalAveragePool QLinearLeakyRelu QLinearSigmoid QLinearSoftmax"""
    assert_as_close_as_peer(tagger(), quantized, operators, inputs)


@pytest.mark.parametrize("is_symmetric", [False, True])
@pytest.mark.parametrize(
    ("form", "sources", "operators"),
    [
        (QuantFormat.QOperator, ("MatMul", "Gather"), "MatMulNBits GatherBlockQuantized"),
        (QuantFormat.QDQ, ("MatMul",), "DequantizeLinear"),
    ],
)
def test_four_bits(form, sources, operators, is_symmetric):
    options = {"is_symmetric": is_symmetric, "quant_format": form, "op_types_to_quantize": sources}
    inputs = [integers((1, length), np.uint8, length).astype(np.int64) for length in (1, 7, 30)]
    assert_as_close_as_peer(decoder(), to_four_bits(decoder(), **options), operators, inputs)
