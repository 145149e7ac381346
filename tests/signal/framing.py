"""Trials of Spectrogram and ISTFT against any pair of functions with PyTorch's signatures."""

import scipy.signal
from toolkit import Dice, assert_matches, call, given, wide


def random_framing(dice, n_fft):
    """The window as our input and attribute, and as the reference takes it."""
    width = dice.pick(n_fft, dice.between((n_fft + 1) // 2, n_fft))
    name = dice.pick(None, "tensor", "tensor", "boxcar", "hann", "hamming", "blackman")
    if name == "tensor":
        window = dice.window(width)
        return window, None, wide(window)
    return None, name, scipy.signal.get_window(name or "boxcar", width)


def spectrogram_trial(seed, stft):
    dice = Dice(seed)
    n_fft = dice.pick(4, 5, 16, 31, 64, 97, 200, 400)
    tensor, name, window = random_framing(dice, n_fft)
    is_complex = dice.chance(0.2)
    x = dice.signal([*dice.batch(), dice.between(n_fft, 20 * n_fft)], is_complex)
    common = given(
        n_fft=n_fft,
        hop_length=dice.maybe(dice.between(1, n_fft + 3)),
        win_length=len(window),
        center=dice.maybe(dice.chance()),
        pad_mode=dice.pick(None, "reflect", "constant", "replicate", "circular"),
        normalized=dice.maybe(dice.chance()),
        onesided=dice.maybe(not is_complex and dice.chance()),
    )
    want = stft(wide(x), window=window, **common)
    output = dice.pick(None, "complex", "magnitude", "power")
    want = {"magnitude": abs(want), "power": abs(want) ** 2}.get(output, want)
    ours = {"window": name, "output": output, "complex": is_complex, "options": dice.options}
    got = call("Spectrogram", x, tensor, constant=dice.pick((), (1,)), **ours, **common)
    assert_matches(got, want, dice.dtype)


def istft_trial(seed, istft):
    """On spectra that no signal has, so that it is more than a round trip."""
    dice = Dice(seed)
    n_fft = dice.pick(12, 16, 31, 64, 97, 200)
    tensor, name, window = random_framing(dice, n_fft)
    hop, frames = dice.between(1, len(window) // 2), dice.pick(2, 5, 40, 900)
    onesided = dice.chance(0.7)
    z = dice.signal([*dice.batch(), n_fft // 2 + 1 if onesided else n_fft, frames], True)
    # The outermost samples can be had only if the window covers them.
    reaches_ends = len(window) == n_fft and window[0] > 0.01
    longest = frames * hop + 2 * n_fft if reaches_ends else (frames - 1) * hop
    length = dice.maybe(dice.between(1, longest))
    common = given(
        n_fft=n_fft,
        hop_length=hop,
        win_length=len(window),
        center=dice.maybe(not reaches_ends or dice.chance()),
        normalized=dice.maybe(dice.chance()),
        onesided=dice.maybe(onesided),
        return_complex=dice.maybe(not onesided and dice.chance()),
    )
    want = istft(wide(z), window=window, length=length, **common)
    ours = {"window": name, "constant": dice.pick((), (1, 2)), "options": dice.options}
    assert_matches(call("ISTFT", z, tensor, length, **ours, **common), want, dice.dtype)
