"""The ready front ends against the libraries whose features they promise."""

import kaldi_native_fbank
import librosa
import numpy as np
import pytest
import torch
import torchaudio
from ready import assert_near, run, sound

pytestmark = pytest.mark.parametrize("samples", [512, 799, 800, 4001, 16_000, 100_003])


def torch_power(x, n_fft, hop):
    window = torch.hann_window(n_fft, dtype=torch.float64)
    z = torch.stft(torch.from_numpy(x).double(), n_fft, hop, window=window, return_complex=True)
    return z.abs().square().numpy()


def test_log_mel(samples):
    x = sound(1, samples)
    bank = librosa.filters.mel(sr=16000, n_fft=400, n_mels=80, dtype=float)
    level = np.log10((bank @ torch_power(x, 400, 160)[..., :-1]).clip(1e-10))
    assert_near(run("log-mel", x), level.clip(level.max() - 8) / 4 + 1, 1e-4)


def test_spectrogram(samples):
    x = sound(2, samples)
    assert_near(run("spectrogram", x), torch_power(x, 512, 128), 2e-6)


def test_mfcc(samples):
    x, settings = sound(2, samples), {"n_mfcc": 13, "n_fft": 512, "hop_length": 160, "n_mels": 40}
    want = [librosa.feature.mfcc(y=row, sr=16000, **settings) for row in x.astype(float)]
    assert_near(run("mfcc", x), np.array(want), 1e-5)


def test_fbank_against_kaldis_code(samples):
    x, options = sound(1, samples), kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    fbank = kaldi_native_fbank.OnlineFbank(options)
    fbank.accept_waveform(16000, (32768 * x[0]).tolist())
    fbank.input_finished()
    want = [fbank.get_frame(i) for i in range(fbank.num_frames_ready)]
    assert_near(run("kaldi-fbank", x), np.array([want], float), 1e-4)


def test_fbank_against_torchaudio(samples):
    x = sound(1, samples)
    want = torchaudio.compliance.kaldi.fbank(32768 * torch.from_numpy(x).double(), num_mel_bins=80)
    assert_near(run("kaldi-fbank", x), want.numpy()[None], 1e-4)
