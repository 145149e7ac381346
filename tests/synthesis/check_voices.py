"""Piper and Kokoro against ONNX Runtime. They are a download, so pytest must be told this file."""

import numpy as np
import onnx
import pytest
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


@pytest.mark.parametrize("noise", [0, 0.667])
def test_pipers_pieces_join_to_its_whole_sound(noise):
    feeds = voices.piper_feeds(75, noise=noise)
    (want,) = phasor.run(voices.path("piper"), feeds, seed=1)
    (got,), count = phasor.Session(voices.path("piper"), seed=1).run_in_pieces(feeds)
    assert count > 3
    assert_same_waveform(got, want)


@pytest.mark.parametrize("letters", [12, 30])
def test_kokoro_has_the_same_length_and_spectrogram(letters):
    """Its network reads the phase of nearly empty bins, so waveforms part with any rounding."""
    feeds = voices.kokoro_feeds(letters)
    got, want = phasor.run(voices.path("kokoro"), feeds)[0], theirs("kokoro", feeds)
    assert got.shape == want.shape
    assert voices.likeness(got, want) > 0.975


def test_kokoro_matches_on_both_sides_of_that_phase():
    """ONNX Runtime makes its own excitation, and goes on from our spectrum of it."""
    model, feeds = onnx.load(voices.path("kokoro")), voices.kokoro_feeds(5)
    stft = next(node for node in model.graph.node if node.op_type == "STFT")
    names = [stft.input[0], stft.output[0]]
    waveform, excitation, spectrum = phasor.run(voices.path("kokoro"), feeds, extra_outputs=names)
    real, imaginary = np.moveaxis(spectrum, -1, 0)
    imaginary[(imaginary == 0) & (real < 0)] = 1e-30  # a nudge to where atan2 has these bins
    real[(imaginary == 0) & (real == 0)] = 1e-30

    stft.output[0] = "unused"
    model.graph.input.append(onnx.helper.make_tensor_value_info(names[1], 1, None))
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info(names[0]))
    their_waveform, their_excitation = peer.run(model, feeds | {names[1]: spectrum})
    assert_same_waveform(waveform, their_waveform)
    np.testing.assert_allclose(excitation, their_excitation, rtol=0, atol=1e-3)
