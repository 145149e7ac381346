"""PSD against its formula and against SciPy."""

import numpy as np
import pytest
import scipy.signal
from numerics import noise, to_complex
from toolkit import Dice, assert_matches, call, given, run, wide


@pytest.mark.parametrize(
    ("arguments", "n"), [({}, 33), ({"n": 64}, 64), ({"axis": -2}, 5), ({"axis": 0}, 2)]
)
def test_of_a_spectrum(arguments, n):
    z = noise(2, 5, 33, 2)
    assert_matches(call("PSD", z, **arguments), abs(to_complex(z)) ** 2 / n, np.float32)


def check(dice, method, samples, size, **common):
    shape, is_complex = dice.batch(), dice.chance(0.2)
    axis = dice.between(0, len(shape))
    shape.insert(axis, samples)
    x = dice.signal(shape, is_complex) + dice.dtype(0.5)
    name = dice.pick(None, "tensor", "boxcar", "hann", "hamming", "blackman")
    tensor, name = (dice.window(size), None) if name == "tensor" else (None, name)
    rate, detrend = dice.maybe(dice.pick(200, 44100.0, 0.3)), dice.pick(None, "linear", "none")
    common = given(
        return_onesided=dice.maybe(dice.chance()),
        scaling=dice.pick(None, "density", "spectrum"),
        axis=dice.pick(axis, axis - len(shape)),
        **common,
    )
    theirs = given(
        fs=rate,
        window=name if tensor is None else wide(tensor),
        detrend={"none": False}.get(detrend, detrend),
    )
    f, want = getattr(scipy.signal, method)(wide(x), **theirs, **common)
    ours = {"method": method, "window": name, "detrend": detrend, "complex": is_complex}
    got = run("PSD", [x, rate, tensor], outputs=2, options=dice.options, **ours, **common)
    assert_matches(got[0], want, dice.dtype, slack=2)
    assert_matches(got[1], f, dice.dtype)


@pytest.mark.filterwarnings("ignore:Input data is complex")
@pytest.mark.parametrize("seed", range(100))
def test_welch(seed):
    dice = Dice(seed)
    size = dice.pick(5, 16, 31, 100, 256, 257)
    check(
        dice,
        "welch",
        dice.between(size, 12 * size),
        size,
        nperseg=size,
        noverlap=dice.maybe(dice.between(0, size * 4 // 5)),
        nfft=dice.maybe(size + dice.between(0, 40)),
        average=dice.pick(None, "mean", "median"),
    )


@pytest.mark.filterwarnings("ignore:Input data is complex")
@pytest.mark.parametrize("seed", range(50))
def test_periodogram(seed):
    dice = Dice(seed)
    samples = dice.pick(7, 64, 97, 1000, 1009)
    nfft = dice.maybe(dice.between(5, 2 * samples))
    check(dice, "periodogram", samples, min(samples, nfft or samples), nfft=nfft)


@pytest.mark.filterwarnings("ignore:nperseg")
@pytest.mark.parametrize("samples", [0, 1, 2, 100, 256, 500_000])
def test_welchs_defaults_at_any_length(samples):
    x = noise(samples)
    assert_matches(call("PSD", x, method="welch"), scipy.signal.welch(wide(x))[1], np.float32)


def test_the_median_of_ties_and_of_nan():
    x = np.tile(noise(2, 16), 6)
    x[0, :16] *= 2
    x[1, 40] = np.nan
    common = {"nperseg": 16, "noverlap": 0, "average": "median"}
    want = scipy.signal.welch(wide(x), **common)[1]
    assert_matches(call("PSD", x, method="welch", **common), want, np.float32)
