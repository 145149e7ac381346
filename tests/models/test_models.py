"""The ready models against NumPy and SciPy in float64, and in ONNX Runtime."""

import numpy as np
import onnx
import pytest
import scipy.fft
import scipy.ndimage
import scipy.signal
import scipy.special
from ready import FOLDER, assert_near, run, sound, speech

from support import paths, peer, spectral


def hann(size):
    return scipy.signal.get_window("hann", size)


def power(x, n_fft, hop, **options):
    return abs(spectral.stft(x, n_fft, hann(n_fft), hop, **options)) ** 2


def within(level, span):
    return np.maximum(level, level.max((1, 2), keepdims=True, initial=-np.inf) - span)


def log_mel(x, decades=8):
    mel = spectral.mel_bank(16000, 400, 80) @ power(x, 400, 160)[..., :-1]
    return (within(np.log10(np.maximum(mel, 1e-10)), decades) + 4) / 4


def mfcc(x):
    mel = spectral.mel_bank(16000, 512, 40) @ power(x, 512, 160, pad_mode="constant")
    decibels = within(10 * np.log10(np.maximum(mel, 1e-10)), 80)
    return scipy.fft.dct(decibels, axis=1, norm="ortho")[:, :13]


def kaldi_fbank(x):
    frames = spectral.frames_of(32768 * x, 400, 160)
    frames = frames - frames.mean(-1, keepdims=True)
    frames = frames - 0.97 * np.concatenate([frames[..., :1], frames[..., :-1]], -1)
    spectrum = abs(np.fft.rfft(frames * np.hanning(400) ** 0.85, 512)) ** 2
    corners = np.linspace(*np.log1p(np.array([20, 8000]) / 700), 82)
    mels = np.log1p(np.fft.rfftfreq(512, 1 / 16000) / 700)
    bank = np.array([np.interp(mels, corners[i : i + 3], [0, 1, 0]) for i in range(80)])
    return np.log(np.maximum(spectrum @ bank.T, np.finfo(np.float32).eps))


def welch_psd(x):
    return scipy.signal.welch(x, 16000, nperseg=min(512, x.shape[1]), nfft=512)[1]


def eeg_band_power(x):
    epochs = spectral.frames_of(x, 200, 200)
    if not epochs.size:
        return np.zeros((len(x), 0, 5))
    hertz, density = scipy.signal.periodogram(epochs, 200, "hann")
    bands = [(1, 4), (4, 8), (8, 13), (13, 30), (30, 45)]
    return np.stack([density[..., (hertz >= a) & (hertz < b)].sum(-1) for a, b in bands], -1)


def fir_filter(x, taps=None):
    taps = scipy.signal.firwin(255, 2000, fs=16000) if taps is None else taps
    return scipy.signal.convolve(x, taps[None], "same", "direct")


def denoise(x, threshold_db=7, reduction_db=20):
    def level(frames):
        size = (1, 3, 2 * frames + 1)
        total, count = (
            scipy.ndimage.correlate(a, np.ones(size), mode="constant")
            for a in (abs(z) ** 2, np.ones(z.shape))
        )
        return 10 * np.log10(np.maximum(total / count, 1e-20))

    z = spectral.stft(x, 512, hann(512), 128)
    floor = scipy.ndimage.minimum_filter1d(level(16)[..., ::16], 17, mode="nearest")
    excess = level(2) - floor.repeat(16, -1)[..., : z.shape[-1]] - threshold_db
    gain = np.interp(scipy.special.expit(excess / 2), [0, 1], [10 ** (-reduction_db / 20), 1])
    return spectral.istft(z * gain, 512, hann(512), 128, length=x.shape[1])


# The reference, and the error allowed as a part of the peak. A logarithm magnifies the rounding
# errors of a weak band beside a strong one.
MODELS = {
    "log-mel": (log_mel, 1e-4),
    "log-mel-stream": (lambda x: log_mel(x, np.inf), 1e-4),
    "kaldi-fbank": (kaldi_fbank, 1e-4),
    "mfcc": (mfcc, 1e-5),
    "spectrogram": (lambda x: power(x, 512, 128), 2e-6),
    "welch-psd": (welch_psd, 2e-6),
    "eeg-band-power": (eeg_band_power, 2e-6),
    "fir-filter": (fir_filter, 2e-6),
    "denoise": (denoise, 2e-6),
}
STANDARD = sorted(MODELS.keys() - {"denoise"})


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "shape", [(1, 1), (2, 37), (1, 199), (1, 400), (3, 511), (1, 512), (2, 4001), (1, 40_009)]
)
def test_any_length(name, shape):
    reference, tolerance = MODELS[name]
    x = sound(*shape)
    assert_near(run(name, x), reference(x.astype(np.float64)), tolerance)


@pytest.mark.parametrize("length", [1, 1023, 5000])
def test_the_spectrogram_of_radio(length):
    iq = np.random.default_rng(0).standard_normal((2, length, 2)).astype(np.float32)
    x = np.pad(iq.astype(np.float64) @ [1, 1j], [(0, 0), (512, 512)])
    spectra = np.fft.fft(spectral.frames_of(x, 1024, 512) * hann(1024) / 512)
    assert_near(run("iq-spectrogram", iq), abs(np.fft.fftshift(spectra, -1)) ** 2, 2e-6)


@pytest.mark.parametrize("name", MODELS)
def test_silence(name):
    reference, tolerance = MODELS[name]
    assert_near(
        run(name, np.zeros((1, 3000), np.float32)), reference(np.zeros((1, 3000))), tolerance
    )


@pytest.mark.parametrize("name", MODELS)
def test_an_empty_batch(name):
    assert (
        run(name, np.zeros((0, 1000), np.float32)).shape[1:] == run(name, sound(1, 1000)).shape[1:]
    )


@pytest.mark.parametrize("name", MODELS)
def test_is_valid_documented_and_records_its_rate(name):
    model = onnx.load(FOLDER / f"{name}.onnx")
    onnx.checker.check_model(model, full_check=True)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert metadata["sample_rate"] == ("200" if name.startswith("eeg") else "16000")
    assert ({opset.domain for opset in model.opset_import} == {""}) == (name in STANDARD)
    assert f"`{name}`" in (paths.ROOT / "docs/reference/models.md").read_text()


@pytest.mark.parametrize("name", STANDARD)
@pytest.mark.parametrize("shape", [(1, 600), (2, 16_001)])
def test_onnx_runtime_agrees(name, shape):
    model, x = onnx.load(FOLDER / f"{name}.onnx"), sound(*shape)
    # Its DFT is far less exact where the length is not a power of two.
    tolerance = {"log-mel": 2e-3, "log-mel-stream": 2e-3, "eeg-band-power": 2e-5}.get(
        name, 2 * MODELS[name][1]
    )
    assert_near(run(name, x), peer.run(model, {model.graph.input[0].name: x})[0], tolerance)


@pytest.mark.parametrize("count", [1, 2, 64, 181, 182, 3001])
def test_the_filter_takes_any_taps(count):
    x, taps = sound(2, 2500), np.random.default_rng(count).standard_normal(count, np.float32)
    want = fir_filter(x.astype(np.float64), taps.astype(np.float64))
    assert_near(run("fir-filter", x, taps=taps), want, 2e-6)


def test_the_gate_takes_settings():
    x, settings = sound(1, 9000), {"threshold_db": np.float32(3), "reduction_db": np.float32(40)}
    assert_near(run("denoise", x, **settings), denoise(x.astype(np.float64), 3, 40), 2e-6)


@pytest.mark.parametrize(("noise_level", "least_db"), [(0.1, 10), (0.02, 21), (0, 30)])
def test_the_gate_removes_noise_and_keeps_speech(noise_level, least_db):
    clean = speech()[None]
    noisy = clean + noise_level * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
    error = run("denoise", noisy) - clean
    assert 10 * np.log10((clean**2).sum() / (error**2).sum()) > least_db
