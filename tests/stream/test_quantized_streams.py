"""Quantised models give as a stream what one run on the whole signal does."""

import ml_dtypes
import numpy as np
import pytest
from onnxruntime.quantization import QuantFormat
from stream_binding import Stream, as_rows, noise

from support import peer, phasor
from support.quantized import floats, integers, model_of, to_dynamic, to_four_bits, to_static


@pytest.mark.parametrize("chunk", [1, 16])
@pytest.mark.parametrize("form", [QuantFormat.QOperator, QuantFormat.QDQ])
def test_causal_convolutions(form, chunk, tmp_path):
    graph = """(float[1, 2, T] x) => (float[1, 3, T] y) {
        a = Conv<pads=[8, 0]>(x, w1, b1)  gate = Sigmoid(a)  h = Mul(a, gate)
        c = Conv<pads=[8, 0], dilations=[4]>(h, w2)  r = Add(c, h)  y = Conv(r, w3) }"""
    weights = {
        "w1": noise(16, 2, 9),
        "b1": noise(16),
        "w2": noise(16, 16, 3),
        "w3": noise(3, 16, 1),
    }
    x = noise(1, 2, 300)
    model = to_static(model_of(graph, **weights), [x], tmp_path, form)
    stream = Stream(model, chunk=chunk)
    assert stream.info.is_exact
    got, want = stream.run(x[0].T), as_rows(peer.run(model, {"x": x})[0], 2)
    # A tie that is rounded the other way moves a few results by a level or two.
    assert got.shape == want.shape and np.mean(got != want) < 0.02
    np.testing.assert_allclose(got, want, rtol=0, atol=2.01 * np.ptp(want) / 255)


@pytest.mark.parametrize("chunk", [1, 16])
def test_a_dynamic_model_is_no_farther_from_float_than_its_whole_run(chunk, tmp_path):
    """A stream cannot know the range of the whole signal, so it does not round to it."""
    graph = """(float[1, 4, T] x) => (float[1, T, 6] y) {
        a = Conv<pads=[8, 0]>(x, w1, b1)  h = Tanh(a)  t = Transpose<perm=[0, 2, 1]>(h)
        p = MatMul(t, w2)  y = Add(p, b2) }"""
    weights = {"w1": noise(16, 4, 9) / 6, "b1": noise(16), "w2": noise(16, 6), "b2": noise(6)}
    exact, x = model_of(graph, **weights), noise(1, 4, 300)
    model = to_dynamic(exact, tmp_path)
    want, whole = (as_rows(peer.run(each, {"x": x})[0], 1) for each in (exact, model))
    got = Stream(model, chunk=chunk).run(x[0].T)
    assert np.linalg.norm(got - want) < np.linalg.norm(whole - want)


def test_a_signal_that_is_only_fitted_to_bytes_and_back_passes():
    graph = """(float[1, 1, T] x) => (float[1, 1, T] y) {
        q, s, z = DynamicQuantizeLinear(x)  y = DequantizeLinear(q, s, z) }"""
    x = noise(50)
    np.testing.assert_array_equal(Stream(model_of(graph), chunk=4).run(x), x)


def test_levels_that_span_the_whole_signal_are_refused():
    graph = """(float[1, 1, T] x) => (float[1, 1, T] y) {
        q, s, z = DynamicQuantizeLinear(x)  y = Cast<to=1>(q) }"""
    with pytest.raises(phasor.Error, match=r"DynamicQuantizeLinear.*whole signal"):
        Stream(model_of(graph), chunk=4)


def test_four_bit_weights():
    graph = "(int64[1, T] x) => (float[1, T, 9] y) { e = Gather(table, x)  y = MatMul(e, w) }"
    model = model_of(graph, table=noise(256, 40), w=noise(40, 9))
    model = to_four_bits(model, op_types_to_quantize=("MatMul", "Gather"))
    x = integers((1, 50), np.uint8).astype(np.int64)
    want = as_rows(peer.run(model, {"x": x})[0], 1)
    np.testing.assert_allclose(Stream(model, chunk=4).run(x[0]), want, rtol=0, atol=1e-5)


def test_a_signal_of_nibbles():
    graph = """(int4[1, 1, T] x) => (int4[1, 1, T] y) {
        p = Pad(x, pads)  a = DequantizeLinear(p, scale)
        b = Conv(a, w)  y = QuantizeLinear<output_dtype=22>(b, scale) }"""
    weights = {"pads": np.int64([0, 0, 1, 0, 0, 0]), "w": np.ones((1, 1, 2), np.float32)}
    x = floats(50, -8, 7).astype(int)
    stream = Stream(model_of(graph, scale=np.array(0.5, np.float32), **weights), chunk=4)
    (got,) = stream.finish(x.astype(ml_dtypes.int4))
    assert got.dtype == ml_dtypes.int4
    np.testing.assert_array_equal(got.astype(int), np.convolve(x, [1, 1])[:-1].clip(-8, 7))
