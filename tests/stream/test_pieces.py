"""A run whose output comes early, and a long run that goes in blocks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import numpy_helper
from stream_binding import noise

from support import graphs, paths, peer, phasor

# As a voice does: a step that reads the whole input, and then one that makes it much longer.
NORMALISED = """(float[1,1,T] x) => (float[1,1,U] y, float[1,1,1] top)
    <float[1,1,4] taps = {1, 2, 3, 4}> {
    top = ReduceMax(x)
    level = Div(x, top)
    wide = ConvTranspose<strides=[3]>(level, taps)
    y = Tanh(wide) }"""


def test_whole_signal_steps_go_first_and_the_rest_in_pieces():
    model, feeds = graphs.text_model(NORMALISED), {"x": noise(1, 1, 100_000)}
    y, top = peer.run(model, feeds)
    pieces, axes = zip(*phasor.Session(model).pieces(feeds), strict=True)
    assert set(map(tuple, axes)) == {(2, -1)}
    assert 0 < pieces[0][0].size < y.size / 10
    assert_allclose(np.concatenate([piece[0] for piece in pieces], 2), y, atol=1e-6)
    assert_array_equal(pieces[0][1], top)


def test_what_cannot_come_early_is_one_piece():
    model = graphs.text_model("(float[T] x) => (float[1] y) { y = ReduceL1(x) }")
    feeds = {"x": noise(100_000)}
    (y,), count = phasor.Session(model).run_in_pieces(feeds)
    assert count == 1
    assert_allclose(y, peer.run(model, feeds)[0], rtol=1e-4)


@pytest.mark.parametrize("length", [1, 100_000, 70_001])
def test_another_input_gives_up_the_rest(length):
    model, feeds = graphs.text_model(NORMALISED), {"x": noise(1, 1, length)}
    session, want = phasor.Session(model), peer.run(model, feeds)[0]
    for run in (session.run, lambda feeds: session.run_in_pieces(feeds)[0]):
        next(session.pieces({"x": 2 * noise(1, 1, 100_000) + 1}))
        assert_allclose(run(feeds)[0], want, atol=1e-6)


def test_a_long_recording_takes_little_more_than_its_output():
    model, x = paths.BUILD / "models" / "denoise.onnx", noise(1, 16_000_000)
    session = phasor.Session(model, provider="cpu")
    (y,) = session.run([x])
    assert session.memory() < y.nbytes + 50e6
    start = phasor.run(model, [x[:, :200_000]])[0][:, :150_000]
    assert_allclose(y[:, :150_000], start, atol=1e-6)


def test_a_run_that_would_pass_the_memory_limit_goes_in_blocks():
    model = graphs.text_model("""(float[1,1,T] x) => (float[1,1,U] y)
        <int64[3] out = {64, 1, 3}, int64[3] back = {1, 64, 3}> {
        spread = ConstantOfShape<value=float[1] {0.25}>(out)
        gathered = ConstantOfShape<value=float[1] {0.125}>(back)
        wide = Conv(x, spread)
        bent = Tanh(wide)
        y = Conv(bent, gathered) }""")
    feeds = {"x": noise(1, 1, 200_000)}
    (y,) = phasor.run(model, feeds, max_memory=12 << 20, provider="cpu")
    assert_allclose(y, peer.run(model, feeds)[0], atol=1e-4)


MIDDLES = {
    "dilated": "m = Conv<dilations=[16], pads=[16, 16]>(wide, mixing)",
    "long filter": "m = Conv<group=32, pads=[299, 0]>(wide, long)",
    "pooled": "m = AveragePool<kernel_shape=[50], pads=[25, 24]>(wide)",
    "running sum": "m = CumSum(wide, time)",
    "whole first": "top = ReduceMax(x) m = Div(wide, top)",
}


@pytest.mark.parametrize("middle", MIDDLES)
@pytest.mark.parametrize("length", [400_000, 412_345])
def test_threads_that_share_the_blocks_change_no_bit(middle, length):
    model = graphs.text_model(f"""(float[1,1,T] x) => (float[1,1,U] y) <int64 time = {{2}}> {{
        wide = Conv(x, spread)
        {MIDDLES[middle]}
        bent = Tanh(m)
        y = Conv<strides=[2]>(bent, gathered) }}""")
    shapes = {"spread": (32, 1, 3), "mixing": (32, 32, 3), "long": (32, 1, 300)}
    for name, shape in (shapes | {"gathered": (1, 32, 4)}).items():
        model.graph.initializer.append(numpy_helper.from_array(noise(*shape) / 8, name))
    feeds = {"x": noise(1, 1, length)}
    alone, shared = (
        phasor.Session(model, threads=threads, max_memory=90 << 20, provider="cpu")
        for threads in (1, 3)
    )
    for _ in range(2):
        assert_array_equal(shared.run(feeds)[0], alone.run(feeds)[0])
