"""The rounding error is at most twice SciPy's, in the same precision."""

import functools

import numpy as np
import pytest
import scipy.fft
from fft_binding import transform

from support import phasor

LARGE = [960, 1009, 1024, 1536, 2018, 2048, 2209, 4096, 4099, 4757, 6000, 10403, 12769, 16000]
LARGE += [16129, 44100, 48000, 65536, 65537, 100003, 3**11, 2**18]
# Real transforms of these have passes of their own.
WHOLE_LANES = [16 * height for height in range(38, 301) if 30030**8 % height == 0]


@functools.cache
def noise():
    return np.random.default_rng(1).standard_normal(2**20)


def error(got, want):
    return float(np.sqrt(np.sum(np.abs(got - want) ** 2) / np.sum(np.abs(want) ** 2)))


def results(kind, x, out, n):
    """Of a batch and of single transforms, which have different plans, on each instruction set."""
    for isa in phasor.isas():
        yield isa, transform(kind, x, out, lengths=[n], isa=isa)
        if len(x) > 1 and n >= 64:
            pairs = zip(x[:8], out[:8], strict=True)
            rows = [transform(kind, a, b, lengths=[n], isa=isa) for a, b in pairs]
            yield f"{isa}, one at a time", np.stack(rows)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft"])
def test_error_is_within_twice_scipys(kind, dtype):
    higher = np.float64 if dtype is np.float32 else np.longdouble
    if np.finfo(higher).eps >= np.finfo(dtype).eps:
        pytest.skip("this platform has no precision above double")
    complex_type = np.result_type(dtype, np.complex64)
    worst = (0.0, None, None)
    for n in [*range(1, 601), *LARGE, *(WHOLE_LANES if "rfft" in kind else [])]:
        batch = max(2048 // n, 8) if n <= 6000 else 1
        extent = n // 2 + 1 if kind == "irfft" else n
        x = noise()[: 2 * batch * extent].astype(dtype).view(complex_type).reshape(batch, extent)
        x = x.real.copy() if kind == "rfft" else x
        function = getattr(scipy.fft, kind)
        want = function(x.astype(np.result_type(x, higher)), n)
        theirs = function(x, n)
        allowed = error(theirs, want)
        for name, got in results(kind, x, np.empty_like(theirs), n):
            ours = error(got, want[: len(got)])
            assert ours <= 2 * allowed, f"length {n} on {name}"
            worst = max(worst, (ours / allowed if allowed else 0.0, n, name), key=lambda w: w[0])
    print(f"{kind}, {dtype.__name__}: at most {worst[0]:.2f} of SciPy's, at {worst[1:]}")
