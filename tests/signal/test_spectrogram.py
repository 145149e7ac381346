"""Spectrogram and ISTFT against their definitions, and against each other."""

import numpy as np
import pytest
import scipy.signal
from framing import istft_trial, spectrogram_trial
from numerics import noise
from toolkit import assert_matches, call, wide

from support import graphs, phasor, spectral


@pytest.mark.parametrize("seed", range(100))
def test_spectrogram(seed):
    spectrogram_trial(seed, spectral.stft)


@pytest.mark.parametrize("seed", range(100))
def test_istft(seed):
    istft_trial(seed, spectral.istft)


@pytest.mark.parametrize(("n_fft", "hop"), [(1024, 256), (400, 160), (211, 50), (2, 1)])
@pytest.mark.parametrize("shape", [(1,), (2, 150), (3, 20_011), (300_000,)])
def test_round_trip(isa, n_fft, hop, shape):
    x = noise(*shape)
    common = {"n_fft": n_fft, "hop_length": hop, "window": "hann", "options": {"isa": isa}}
    got = call("ISTFT", call("Spectrogram", x, **common), None, shape[-1], **common)
    assert_matches(got, wide(x), np.float32)


def test_a_short_clip_is_reflected_repeatedly():
    x, window = noise(20), noise(50)
    want = spectral.stft(wide(x), 64, wide(window))
    assert_matches(call("Spectrogram", x, window, n_fft=64), want, np.float32)


def test_empty_results():
    assert call("Spectrogram", noise(0, 100), n_fft=16).shape == (0, 9, 26, 2)
    assert call("ISTFT", noise(0, 9, 500, 2), n_fft=16).shape == (0, 1996)
    assert call("ISTFT", noise(3, 9, 1, 2), n_fft=16).shape == (3, 0)


def test_a_window_may_change_between_runs():
    z = noise(9, 200, 2)
    model, _ = graphs.node_model("ISTFT", [z, noise(16)], opset=1, domain="ai.phasor", n_fft=16)
    session = phasor.Session(model)
    for name in ["hann", "boxcar"]:
        window = scipy.signal.get_window(name, 16).astype(np.float32)
        want = spectral.istft(z @ [1, 1j], 16, wide(window), 4)
        assert_matches(session.run([z, window])[0], want, np.float32)
    with pytest.raises(phasor.Error, match="cannot be inverted"):
        session.run([z, np.zeros(16, np.float32)])
