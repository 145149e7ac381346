"""What an exact stream offers beside its numbers: inputs, settings, limits and refusals."""

import numpy as np
import onnx
import pytest
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal
from stream_binding import Stream, noise

from support import graphs, peer, phasor

LOOKING_AHEAD = """(float[1,1,T] x) => (float[1,1,T] y) <float[1,1,4] taps = {1, -2, 4, 3}> {
    y = Conv<pads=[1,2]>(x, taps) }"""
TWO_RATES = """(float[1,1,T] x, float[1,F,2] gains) => (float[1,2,T] y, float[1,1,F] level)
    <float[3] scales = {1, 1, 4}> {
    turned = Transpose<perm=[0,2,1]>(gains)
    smooth = Resize<mode="linear">(turned, , scales)
    y = Mul(x, smooth)
    level = MaxPool<kernel_shape=[4], strides=[4]>(x) }"""


def looking_ahead(x):
    return np.correlate(np.pad(x, (1, 2)), [1, -2, 4, 3])


def with_weights(graph, opset=20, **weights):
    model = graphs.text_model(graph)
    model.opset_import[0].version = opset
    model.opset_import.append(onnx.helper.make_opsetid("ai.phasor", 1))
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights.values(), weights))
    return model


def test_the_info_tells_rates_and_why_an_output_is_late():
    stream = Stream(TWO_RATES, chunk=8, outputs=["y", "level"])
    assert stream.info.is_exact
    gains, y, level = stream.input(1), stream.output(0), stream.output(1)
    assert (gains.name, gains.channels, gains.time_axis) == (b"gains", 2, 1)
    assert [(each.count, each.per) for each in (gains, y, level)] == [(1, 4), (1, 1), (1, 4)]
    assert y.lookahead > level.lookahead == 0
    assert stream.info.state_size >= y.state_size > 0


@pytest.mark.parametrize("chunk", [1, 7, 480])
@pytest.mark.parametrize("seed", range(4))
def test_inputs_at_their_own_rates_may_come_in_any_order(chunk, seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 300)
    signals = noise(4 * count), noise(count, 2)
    feeds = {"x": signals[0][None, None], "gains": signals[1][None]}
    stream = Stream(TWO_RATES, chunk=chunk, outputs=["y", "level"])
    blocks = [np.split(each, np.sort(rng.integers(0, len(each), 9))) for each in signals]
    for index in rng.permutation([0, 1] * 10):
        stream.push(blocks[index].pop(0), index)
        stream.restore(stream.save())
    stream.flush()
    y, level = peer.run(graphs.text_model(TWO_RATES), feeds)
    assert_allclose(stream.pull(0), y[0].T, atol=1e-6)
    assert_array_equal(stream.pull(1), level[0, 0])


@pytest.mark.parametrize("count", [90, 110])
def test_inputs_whose_lengths_do_not_match_fail_as_a_run_would(count):
    stream = Stream(TWO_RATES, chunk=8)
    stream.push(noise(400))
    stream.push(noise(count, 2), 1)
    with pytest.raises(phasor.Error, match=r"Mul|'gains' has 110 frames"):
        stream.flush()


@pytest.mark.parametrize("length", [1, 3, 100])
def test_a_delay_is_trimmed_and_drained(length):
    x = noise(length)
    want = looking_ahead(np.pad(x, (0, 5)))[5:]
    assert_allclose(Stream(LOOKING_AHEAD, chunk=7, delay=5).run(x), want, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "metadata"),
    [({"separate": 1}, {}), ({"context": 0}, {}), ({}, {"stream.separate": "1"})],
)
def test_separate_calls_the_model_on_each_chunk_alone(settings, metadata):
    x = noise(20)
    stream = Stream(graphs.text_model(LOOKING_AHEAD, metadata), chunk=5, **settings)
    assert not stream.info.is_exact
    assert_allclose(stream.run(x)[:, 0, 0], list(map(looking_ahead, x.reshape(4, 5))), atol=1e-6)


def test_an_output_with_no_time_axis_is_stacked():
    graph = "(float[1,T] x) => (float top) { top = ReduceMax<keepdims=0>(x) }"
    assert_array_equal(Stream(graph, chunk=5).run(noise(20)), noise(20).reshape(4, 5).max(1))


def test_a_bound_input_may_change_in_mid_signal():
    graph = """(float[1,T] x, float gain) => (float[1,T] y) <int64 axis = {1}> {
        scaled = Mul(x, gain)
        y = CumSum(scaled, axis) }"""
    stream = Stream(graph, chunk=2, feeds={"gain": np.float32(1)})
    stream.push([1, 2, 3, 4])
    stream._session.bind("gain", np.float32(10))
    assert stream.finish([1, 2, 3])[0].tolist() == [1, 3, 6, 10, 20, 40, 70]


def test_a_running_sum_is_given_no_nan_and_a_filter_forgets_one():
    summing = "(float[T] x) => (float[T] y) <int64 axis = {0}> { y = CumSum(x, axis) }"
    stream = Stream(summing, chunk=1)
    stream.push([1, 2])
    with pytest.raises(phasor.Error, match="frame 1 of this push is NaN"):
        stream.push([5, np.nan])
    assert stream.finish([3])[0].tolist() == [1, 3, 6]
    x = np.float32([1, 2, 3, np.nan, 4, 5, 6, 7])
    assert_array_equal(Stream(LOOKING_AHEAD, chunk=3).run(x), looking_ahead(x))


@pytest.mark.parametrize(
    ("nodes", "culprit"),
    [
        ("top = ReduceMax(x) y = Div(x, top)", "ReduceMax"),
        ("y = Softmax(x)", "Softmax"),
        ("y = CumSum<reverse=1>(x, last)", "CumSum"),
        ("y = Slice(x, back, start, back, back)", "Slice"),
        ("y = InstanceNormalization(x, one, one)", "InstanceNormalization"),
        ('y = Conv<auto_pad="SAME_UPPER", strides=[2]>(x, taps)', "Conv"),
        ("both = Concat<axis=2>(x, x) y = Neg(both)", "Concat"),
    ],
)
def test_a_step_that_needs_the_whole_signal_is_named(nodes, culprit):
    graph = f"""(float[1,1,T] x) => (float[1,1,U] y)
        <int64 last = {{2}}, int64[1] back = {{-1}}, int64[1] start = {{-9223372036854775807}},
         float[1] one = {{1}}, float[1,1,3] taps = {{1, 2, 3}}> {{ {nodes} }}"""
    with pytest.raises(phasor.Error, match=f"{culprit}.*`separate`") as refusal:
        Stream(graph, chunk=16)
    assert refusal.value.code == phasor.UNSUPPORTED


def test_a_table_over_time_limits_the_signal():
    model = with_weights(
        """(float[T] x) => (float[T] y) <int64[1] zero = {0}> {
        length = Shape(x)
        places = Slice(table, zero, length)
        y = Add(x, places) }""",
        table=noise(5000),
    )
    stream = Stream(model, chunk=100)
    stream.push(np.ones(4950))
    with pytest.raises(phasor.Error, match="at most 5000 frames of 'x'"):
        stream.push(np.ones(51))
    assert_array_equal(stream.finish(np.ones(50))[0], noise(5000) + 1)


@pytest.mark.parametrize("chunk", [1, 7, 480])
def test_the_attention_operator_streams_under_a_window(chunk):
    model = with_weights(
        """(float[1,T,8] x) => (float[1,T,8] y) {
        y = Attention<is_causal=1, left_window_size=5, q_num_heads=2, kv_num_heads=2>(x, x, x) }""",
        opset=28,
    )
    x = noise(100, 8)
    heads = x.reshape(100, 2, 4).transpose(1, 0, 2).astype(np.float64)
    ages = np.subtract.outer(range(100), range(100))
    weights = np.exp(heads @ heads.mT / 2) * ((ages >= 0) & (ages <= 5))
    want = (weights / weights.sum(-1, keepdims=True) @ heads).transpose(1, 0, 2).reshape(100, 8)
    assert_allclose(Stream(model, chunk=chunk).run(x), want, atol=1e-6)


@pytest.mark.parametrize("chunk", [1, 64, 480])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("taps", [30, 4000])
def test_fft_convolve_streams(taps, mode, chunk):
    graph = f'(float[1,T] x) => (float[1,U] y) {{ y = ai.phasor.FFTConvolve<mode="{mode}">(x, h) }}'
    h, x = noise(taps), noise(9001)
    want = scipy.signal.fftconvolve(x.astype(np.float64), h.astype(np.float64), mode)
    got = Stream(with_weights(graph, h=h), chunk=chunk).run(x)
    assert_allclose(got, want, rtol=0, atol=2e-6 * np.abs(want).max())


def reverberation(**loading):
    graph = "(float[1,1,T] x) => (float[1,1,T] y) { y = Conv<pads=[4999,0]>(x, taps) }"
    return Stream(with_weights(graph, taps=np.abs(noise(1, 1, 5000))), chunk=32, loading=loading)


def test_a_long_filter_keeps_silence_and_signs():
    x = np.pad(np.abs(noise(3000)), (4000, 9000))
    y = reverberation().run(x)
    want = np.correlate(np.pad(x.astype(np.float64), (4999, 0)), np.abs(noise(1, 1, 5000))[0, 0])
    assert_allclose(y, want, rtol=0, atol=2e-6 * want.max())
    assert_array_equal(np.sign(y), np.sign(want))


@pytest.mark.parametrize("optimize", [False, True])
def test_a_long_filters_state_does_not_depend_on_its_form(optimize):
    x, first = noise(20_000), reverberation(optimize=optimize)
    second = reverberation(optimize=not optimize)
    first.push(x[:12_345])
    second.restore(first.save())
    (want,), (got,) = first.finish(x[12_345:]), second.finish(x[12_345:])
    assert_allclose(got, want, rtol=0, atol=1e-5 * np.abs(want).max())
