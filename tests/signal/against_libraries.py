"""The trials of the default tests, against PyTorch, librosa and torchaudio themselves."""

import librosa
import numpy as np
import pytest
import torch
import torchaudio
from banks import bank_trial
from framing import istft_trial, spectrogram_trial
from toolkit import Dice, assert_matches, call

from support import phasor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def with_any_batch(function, x, rank, window, **options):
    """PyTorch takes at most one batch dimension."""
    flat = torch.from_numpy(x.reshape(-1, *x.shape[-rank:]))
    y = function(flat, window=torch.from_numpy(window), **options).numpy()
    return y.reshape(*x.shape[:-rank], *y.shape[1:])


def stft(x, **options):
    return with_any_batch(torch.stft, x, 1, return_complex=True, **options)


def istft(z, **options):
    return with_any_batch(torch.istft, z, 2, **options)


@pytest.mark.parametrize("seed", range(500))
def test_spectrogram(seed):
    spectrogram_trial(seed, stft)


@pytest.mark.parametrize("seed", range(500))
def test_istft(seed):
    istft_trial(seed, istft)


@pytest.mark.parametrize("seed", range(300))
def test_istft_refuses_what_pytorch_refuses(seed):
    dice = Dice(seed)
    z, window = dice.signal([9, dice.pick(2, 3, 300)], True), dice.window(dice.between(6, 16))
    window[dice.rng.random(len(window)) < 0.25] = 0
    common = {"n_fft": 16, "hop_length": dice.between(1, len(window)), "center": dice.chance(0.8)}
    try:
        want = istft(
            z.astype(complex), window=window.astype(float), win_length=len(window), **common
        )
    except RuntimeError:
        with pytest.raises(phasor.Error, match="cannot be inverted"):
            call("ISTFT", z, window, **common)
    else:
        assert_matches(call("ISTFT", z, window, **common), want, dice.dtype)


@pytest.mark.parametrize("seed", range(200))
def test_librosas_banks(seed):
    def reference(norm="slaney", **options):
        return librosa.filters.mel(norm=None if norm == "none" else norm, dtype=float, **options)

    bank_trial(seed, reference)


@pytest.fixture
def torch_in_double():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.usefixtures("torch_in_double")
@pytest.mark.parametrize("seed", range(100))
def test_torchaudios_banks(seed):
    dice = Dice(seed)
    rate, bins, bands = dice.pick(8000, 22050, 48000), dice.between(50, 600), dice.between(1, 80)
    low, high = dice.rng.uniform(0, 300), dice.rng.uniform(3000, rate / 2)
    norm, scale = dice.pick(None, "slaney"), dice.pick("htk", "slaney")
    want = torchaudio.functional.melscale_fbanks(bins, low, high, bands, rate, norm, scale)
    inputs = [rate, 2 * (bins - 1), bands, low, high]
    got = call("MelFilterBank", *inputs, htk=scale == "htk", norm=norm or "none")
    assert_matches(got, want.numpy().T, np.float32)
