"""STFT against NumPy in float64."""

import numpy as np
import onnx.parser
import pytest
from numerics import HALVES, REALS, assert_close, noise, to_complex, to_pairs

from support import graphs, phasor


def stft(x, step, window=None, length=None, **arguments):
    return graphs.run_node("STFT", [x, step, window, length], opset=17, **arguments)


def reference(x, step, window, transform=np.fft.rfft):
    frames = np.lib.stride_tricks.sliding_window_view(to_complex(x), len(window), axis=1)
    return to_pairs(transform(frames[:, ::step] * window.astype(np.float64)))


@pytest.mark.parametrize("dtype", REALS + HALVES)
@pytest.mark.parametrize("constant", [(), (1, 2)])
@pytest.mark.parametrize(("n", "step"), [(400, 160), (16, 4), (15, 7), (8, 50), (1, 1), (97, 2000)])
def test_is_onesided_and_takes_its_length_from_the_window(isa, dtype, constant, n, step):
    x, window = noise(2, 1003, 1, dtype=dtype), noise(n, dtype=dtype)
    got = stft(x, step, window, constant=constant, options={"isa": isa})
    assert_close(got, reference(x, step, window), dtype)


def test_a_signal_of_rank_2_is_real():
    x, window = noise(3, 100), noise(20)
    got = stft(x, np.array([6], np.int32), window, np.array([20], np.int32))
    assert_close(got, reference(x[..., None], 6, window))


@pytest.mark.parametrize("length", [20, None])
def test_without_a_window_the_weights_are_1(length):
    x = noise(2, 101, 1)
    assert_close(stft(x, 9, None, length), reference(x, 9, np.ones(length or 101)))


@pytest.mark.parametrize("parts", [1, 2])
def test_two_sided(isa, parts):
    x, window = noise(2, 300, parts), noise(21)
    got = stft(x, 10, window, onesided=0, options={"isa": isa})
    assert_close(got, reference(x, 10, window, np.fft.fft))


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("n", [16, 21])
def test_a_complex_signal_gives_the_first_half_of_its_bins_by_default(n, optimize):
    """As in ONNX Runtime, and as the shape in ONNX's specification says."""
    x, window = noise(2, 300, 2), noise(n)
    got = stft(x, 10, window, options={"optimize": optimize})
    assert_close(got, reference(x, 10, window, np.fft.fft)[:, :, : n // 2 + 1])


def test_the_largest_step_gives_one_frame():
    x, window = noise(2, 30, 2), noise(8)
    assert_close(stft(x, 2**63 - 1, window, onesided=0), reference(x, 30, window, np.fft.fft))


def test_an_empty_batch():
    assert stft(noise(0, 100, 1), 10, None, 20).shape == (0, 9, 11, 2)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([noise(1, 100, 1), 4, noise(16), 20], "window has 16 elements, but frame_length is 20"),
        ([noise(1, 10, 1), 4, noise(16)], "10 samples, fewer than the 16"),
        ([noise(1, 100, 1), 0, noise(16)], "frame_step is 0"),
        ([noise(1, 100, 1), -3, noise(16)], "frame_step is -3"),
        ([noise(1, 100, 1), 4, None, 0], "frame_length is 0"),
        ([noise(1, 100, 1), 4, None, -2], "frame_length is -2"),
        ([noise(1, 100, 1), 4, noise(0)], "frame length is 0"),
        ([noise(1, 100, 1), 4, noise(16, 2)], r"window has shape \[16,2\]"),
        ([noise(1, 100, 1), 4, noise(16, dtype=np.float64)], "float64"),
        ([noise(1, 100, 3), 4, noise(16)], r"shape \[1,100,3\]"),
        ([noise(100), 4, noise(16)], r"shape \[100\]"),
    ],
)
def test_errors(inputs, message):
    with pytest.raises(phasor.Error, match=message):
        stft(*inputs)


def test_shapes_in_the_file_are_only_hints():
    x, window = noise(1, 64, 1), noise(16)
    model, feeds = graphs.node_model("STFT", [x, 8, window], opset=17)
    declared = model.graph.output[0].type.tensor_type
    declared.elem_type = 1
    for extent in (1, 99, 16, 2):
        declared.shape.dim.add().dim_value = extent
    assert_close(phasor.run(model, feeds)[0], reference(x, 8, window))


@pytest.mark.parametrize("optimize", [False, True])
def test_bins_that_cancel_exactly_have_the_phase_of_atan2(optimize):
    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["": 20]> g (float[1, 10, 1] x) => (float[1, 5, 4] y)
        <int64 i0 = {0}, int64 i1 = {1}, int64 size = {6}, float zero = {0}, float pi = {3.1415927}>
        {   s = STFT(x, i1, "", size) re = Gather <axis = 3> (s, i0) im = Gather <axis = 3> (s, i1)
            q = Div(im, re) a = Atan(q) above = Add(a, pi) below = Sub(a, pi)
            is_above = Greater(im, zero) is_left = Less(re, zero)
            left = Where(is_above, above, below) y = Where(is_left, left, a) }"""
    )
    x = np.array([-1, -1, -1, -1, -1, -1, -3, 2, 11, np.nan], np.float32)
    bins = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(x, 6)[:4].astype(np.float64))
    (got,) = phasor.run(model, [x.reshape(1, 10, 1)], optimize=optimize)
    np.testing.assert_allclose(got[0, 0], [np.pi, 0, 0, 0], atol=1e-6)
    np.testing.assert_allclose(got[0, 1:4], np.angle(bins[1:]), atol=1e-6)
    assert np.isnan(got[0, 4]).all()
