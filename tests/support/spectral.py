"""Short-time transforms and mel banks from their definitions, in float64.

The signatures are PyTorch's and librosa's, to which the `references` stage holds these too.
"""

import numpy as np

PAD_MODES = {"reflect": "reflect", "constant": "constant", "replicate": "edge", "circular": "wrap"}


def frames_of(x, size, hop):
    starts = np.arange(0, x.shape[-1] - size + 1, hop)
    return x[..., starts[:, None] + np.arange(size)]


def _centred(window, n_fft):
    spare = n_fft - len(window)
    return np.pad(window, (spare // 2, spare - spare // 2))


def stft(x, n_fft, window, hop_length=None, *, center=True, pad_mode="reflect", **options):
    if center:
        x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(n_fft // 2,) * 2], PAD_MODES[pad_mode])
    frames = frames_of(x, n_fft, hop_length or n_fft // 4) * _centred(window, n_fft)
    transform = np.fft.rfft if options.get("onesided", np.isrealobj(x)) else np.fft.fft
    return transform(frames, norm="ortho" if options.get("normalized") else None).swapaxes(-1, -2)


def istft(z, n_fft, window, hop_length, *, center=True, length=None, **options):
    transform = np.fft.ifft if options.get("return_complex") else np.fft.irfft
    frames = transform(z, n_fft, -2, "ortho" if options.get("normalized") else None)
    window, size = _centred(window, n_fft), n_fft + hop_length * (z.shape[-1] - 1)
    total, envelope = np.zeros((*z.shape[:-2], size), frames.dtype), np.zeros(size)
    for i in range(z.shape[-1]):
        total[..., i * hop_length :][..., :n_fft] += frames[..., i] * window
        envelope[i * hop_length :][:n_fft] += window**2
    start = n_fft // 2 if center else 0
    length = size - 2 * start if length is None else length
    y = total[..., start : start + length] / envelope[start : start + length]
    return np.pad(y, [(0, 0)] * (y.ndim - 1) + [(0, length - y.shape[-1])])


def mel_bank(sr, n_fft, n_mels=128, fmin=0, fmax=None, htk=False, norm="slaney"):
    ends = np.array([fmin, fmax or sr / 2], float)
    if htk:
        corners = np.geomspace(*(ends + 700), n_mels + 2) - 700
    else:
        ratio = 6.4 ** (1 / 27)
        mels = np.minimum(ends, 1000) * 3 / 200 + np.emath.logn(ratio, np.maximum(ends / 1000, 1))
        mels = np.linspace(*mels, n_mels + 2)
        corners = np.minimum(mels, 15) * 200 / 3 * ratio ** np.maximum(mels - 15, 0)
    hertz = np.fft.rfftfreq(n_fft, 1 / sr)
    bank = np.array([np.interp(hertz, corners[i : i + 3], [0, 1, 0]) for i in range(n_mels)])
    return bank * (2 / (corners[2:] - corners[:-2]))[:, None] if norm == "slaney" else bank
