"""Transforms on the first OpenCL device, through whole models."""

import os

import numpy as np
import pytest
import scipy.fft

from support import graphs, phasor

# Beyond one pass on any device, so that all of them share a program.
LONG = [16000, 44100, 65537, 100003, 2 * 50021, 3**11]
WIDELY = [60, 400, 512, 1009, 2048, 2209, 4096, 4099, 2**18]
LENGTHS = LONG + (WIDELY if os.environ.get("PHASOR_TEST_WIDELY") else [])


def error(got, want):
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))


@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft"])
def test_error_is_within_twice_scipys(device, kind):
    is_real, is_inverse = "r" in kind, kind.startswith("i")
    model = graphs.text_model(
        "(float[?,?,?] x, int64 n) => (float[?,?,?] y) "
        f"{{ y = DFT <onesided = {is_real:d}, inverse = {is_inverse:d}> (x, n) }}"
    )
    session = phasor.Session(model, provider="opencl")
    for n in LENGTHS:
        shape = (1 + 4096 // n, n // 2 + 1 if kind == "irfft" else n, 1 if kind == "rfft" else 2)
        x = np.random.default_rng(n).standard_normal(shape, np.float32)
        y = session.run([x, np.int64(n)])[0]
        x, y = (a.view(np.complex64 if a.shape[-1] == 2 else a.dtype)[..., 0] for a in (x, y))
        function = getattr(scipy.fft, kind)
        want = function(x.astype(np.result_type(x, np.float64)), n)
        assert error(y, want) <= 2 * error(function(x, n), want), n


def test_halves_are_converted_by_the_transform(device):
    model = graphs.text_model(
        "(float16[2,?] x) => (float16[2,?,33,2] y) {"
        "size = Constant <value_int = 64> () hop = Constant <value_int = 24> () "
        "window = HannWindow <output_datatype = 10> (size) y = STFT(x, hop, window) }"
    )
    x = np.random.default_rng(1).standard_normal((2, 1001)).astype(np.float16)
    session = phasor.Session(model, provider="opencl")
    assert [step["kernel"] for step in session.steps([x])] == [
        "upload",
        "fft: real, 32",
        "download",
    ]

    window = np.hanning(65)[:64].astype(np.float16)
    frames = np.lib.stride_tricks.sliding_window_view(x.astype(np.float64), 64, 1)[:, ::24]
    want = np.fft.rfft(frames * window)[..., None].view(np.float64)
    np.testing.assert_allclose(session.run([x])[0], want, rtol=2**-11, atol=1e-5)


def test_halves_are_widened_for_a_transform_that_the_device_cannot_take(device, monkeypatch):
    monkeypatch.setenv("PHASOR_OPENCL_LIMITS", "buffer=100000")
    x = np.random.default_rng(1).standard_normal((1, 5003, 2)).astype(np.float16)
    model, feeds = graphs.node_model("DFT", [x], opset=20)
    session = phasor.Session(model, provider="opencl")
    steps = session.steps(feeds)
    assert [step["provider"] for step in steps if step["kernel"].startswith("fft")] == ["cpu"]
    want = np.fft.fft(x.astype(np.float64).view(np.complex128), axis=1).view(np.float64)
    np.testing.assert_allclose(session.run(feeds)[0], want, rtol=2**-11, atol=1e-4)
