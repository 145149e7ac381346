"""Piper and Kokoro against ONNX Runtime. They are a download, so pytest must be told this file."""

import numpy as np
import onnx
import pytest
import scipy.signal
from synthesis import voices

from support import peer, phasor


@pytest.fixture(scope="module")
def piper():
    return phasor.Session(voices.path("piper"))


def theirs(name, feeds):
    return peer.run(onnx.load(voices.path(name)), feeds)[0]


def assert_same_waveform(got, want):
    peak = np.abs(want).max()
    assert peak > 0.05
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-3 * peak, strict=True)


@pytest.mark.parametrize("letters", [1, 20, 75])
def test_piper_without_noise_matches(piper, letters):
    feeds = voices.piper_feeds(letters)
    assert_same_waveform(piper.run(feeds)[0], theirs("piper", feeds))


@pytest.mark.parametrize("options", [{"optimize": False}, {"threads": 3}])
def test_piper_matches_under_other_options(options):
    feeds = voices.piper_feeds(20)
    assert_same_waveform(
        phasor.run(voices.path("piper"), feeds, **options)[0], theirs("piper", feeds)
    )


def test_pipers_noise_follows_the_seed():
    feeds = voices.piper_feeds(10, noise=0.667)
    first, again, other = (phasor.run(voices.path("piper"), feeds, seed=s)[0] for s in (1, 1, 2))
    assert np.isfinite(first).all()
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def spectrogram(waveform):
    return np.abs(scipy.signal.stft(waveform[0], nperseg=1024, noverlap=768)[2])


@pytest.mark.parametrize("letters", [5, 30])
def test_kokoro_has_the_same_length_and_spectrogram(letters):
    """The phase of its excitation is a running sum, so waveforms drift apart with rounding."""
    feeds = voices.kokoro_feeds(letters)
    got, want = phasor.run(voices.path("kokoro"), feeds)[0], theirs("kokoro", feeds)
    assert got.shape == want.shape
    got, want = spectrogram(got), spectrogram(want)
    assert np.linalg.norm(got - want) < 0.05 * np.linalg.norm(want)
